"""The `study` command. It imports a stage only to run it, so that `--help` is instant."""

import argparse
import re
import shlex
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from pipelines.shipped import is_table, resolve
from study.core.errors import StudyError, UserError
from study.engine.processes.environment import take_over_process
from study.engine.processes.fork_server import importing_ahead
from study.serving.saved import is_registered

STAGES = {
    "run": "do all that the spec asks for, skipping what is already done",
    "search": "tune each searched family, with one Optuna study for each task",
    "member": "train one member",
    "bag": "train the members that each family lacks",
    "ablate": "train the arms of the seed ablation",
    "combine": "fit feature aggregators from stored features",
    "analyze": "build ensembles from the store and write the report",
    "export": "log and register the chosen system as an MLflow model, or write models:/NAME@ALIAS to --out",
    "distill": "train one model to imitate the chosen system, and export it",
}
TRAINING = ("search", "member", "bag", "ablate", "combine", "distill")  # the stages that share a module
LISTED_KEYS = ("text", "labels", "votes", "counts")  # those that may name several columns
LAYOUT_KEYS = ("header", "encoding", "separator", "quoted", "sheet")


def main(arguments: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    options = vars(_parser().parse_args(arguments))
    take_over_process()
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with importing_ahead() if _follows_recipe(options) else nullcontext():
            _dispatch(options.pop("command"), dict(options), started)
    except (UserError, StudyError, FloatingPointError) as error:
        from study.core.terminal import printable

        print(printable(_reworded(str(error), options)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except KeyboardInterrupt:
        print("Stopped. What had finished is kept, and the same command goes on from there.", file=sys.stderr)
        sys.exit(130)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _follows_recipe(options: dict[str, Any]) -> bool:
    """Return whether this runs the default recipe, as far as can be told before any heavy import."""
    return options["command"] == "run" and is_table(options["spec"])


def _reworded(message: str, options: dict[str, Any]) -> str:
    """Rewrite a message's fixes, which are a spec's keys, as flags where there is no spec file."""
    if "header" in options:
        return re.sub(
            r"`(\w+): ([^`]+)`",
            lambda match: f"--{match[1].replace('_', '-')} {shlex.quote(match[2])}",
            message,
        )
    if is_table(options.get("spec") or ""):
        return re.sub(
            r"`(\w+): ([^`]+)`", lambda match: f"--set {shlex.quote('='.join(match.groups()))}", message
        )
    return message


def _dispatch(name: str, options: dict[str, Any], started: float) -> None:
    if name == "export" and is_registered(options["spec"]):
        name, options["model"] = "deploy", options.pop("spec")
    if "spec" in options:
        spec, overrides, tasks = options.pop("spec"), options.pop("set"), options.pop("task")
        overrides = [*overrides, f"time={limit}"] if (limit := options.pop("time", None)) else overrides
        options["setup"] = None if spec is None else resolve(spec, overrides, tasks)
    package = "stages" if name in (*STAGES, "check") else "commands"
    module = import_module(f"pipelines.{package}.{'training' if name in TRAINING else name}")
    getattr(module, name)(**options | ({"started": started} if name == "run" else {}))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="study", description="Train, analyse and serve ensembles of classifiers."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, takes_spec: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        if takes_spec:
            command.add_argument(
                "spec",
                metavar="SPEC",
                nargs="?" if name == "status" else None,
                help="a YAML file, a shipped study's name or a labelled table",
            )
            command.add_argument(
                "--set", action="append", default=[], metavar="KEY=VALUE", help="override the spec"
            )
            command.add_argument("--task", action="append", default=[], metavar="NAME", help="only this task")
        return command

    stages = {name: add(name, summary, takes_spec=True) for name, summary in STAGES.items()}
    for name in ("run", "analyze"):
        stages[name].add_argument("--out", dest="folder", type=_folder, help="also write the report here")
    stages["member"].add_argument("--family", help="default: the spec's first")
    stages["member"].add_argument("--index", type=int, default=0, help="its place in the bag (default: 0)")

    stages["export"].add_argument("--system", help="default: the chosen one")
    stages["export"].add_argument("--alias", help="default: champion")
    stages["export"].add_argument("--int8", action="store_true", help="in 8 bits, and in ONNX where it can")
    stages["export"].add_argument("--onnx", action="store_true", help="as an ONNX model, without torch")
    stages["export"].add_argument("--hf", action="store_true", help="as one stock Hugging Face checkpoint")
    stages["export"].add_argument(
        "--out", dest="folder", type=_folder, help="also write each task's model here"
    )

    check = add("check", "audit the data and estimate the cost, without training", takes_spec=True)
    check.add_argument("--save", metavar="FILE", type=Path, help="also write the spec here, ready to edit")
    for command in (stages["run"], check):
        command.add_argument(
            "--time", help="a limit on the clock, such as 90s, 10m or 2h (a table's default: 10m)"
        )
    status = add("status", "show each task's members and the time left", takes_spec=True)
    add("prune", "show the versions and weights that nothing needs any more").add_argument(
        "--delete", action="store_true", help="delete them"
    )
    pack = add("pack", "write each finished member as a small file, without weights", takes_spec=True)
    pack.add_argument("-o", "--out", dest="folder", metavar="FOLDER", type=_folder, required=True)
    add("unpack", "add packed members to this store", takes_spec=True).add_argument(
        "paths", metavar="FILE_OR_FOLDER", type=Path, nargs="+"
    )
    _add_model_commands(add)
    for command in (check, status):
        _add_json(command)
    suspects = add(
        "suspects", "rank the training rows whose labels are likeliest to be wrong", takes_spec=True
    )
    _add_target(suspects)
    suspects.add_argument("--rows", type=_count, help="default: all that the model or a copy disputes")

    add("normalize", "normalise the lines of standard input").add_argument(
        "recipe", metavar="PRESET", nargs="+", help="a preset, or steps in order"
    )
    add("ui", "serve the MLflow UI and the Optuna dashboard on loopback").add_argument(
        "--no-browser", dest="browser", action="store_false", help="only print their addresses"
    )
    return parser


def _add_model_commands(add: Callable[[str, str], argparse.ArgumentParser]) -> None:
    """Add the commands that take a model or predictions, and no spec."""
    predict = add("predict", "add an exported model's answers to a table")
    evaluate = add("evaluate", "score an exported model on a labelled table")
    drift = add("drift", "say whether unlabelled posts are like dev's; the exit status is 3 if not")
    picks = add("next", "pick the unlabelled rows that are most worth labelling")
    for command in (predict, evaluate, drift, picks):
        command.add_argument("model", metavar="MODEL", help="an exported folder, or models:/NAME@ALIAS")
        command.add_argument("file", metavar="FILE", type=Path)
        command.add_argument(
            "--device", default="auto", help="auto, cpu, mps, cuda or cuda:N (default: auto)"
        )
    for command in (predict, picks):
        _add_target(command)
    predict.add_argument("--explain", action="store_true", help="add the words that drove each answer")
    picks.add_argument("--rows", type=_count, default=200, help="how many (default: 200)")
    evaluate.add_argument(
        "--label-map", help="the model's classes for each label, as in 'bad=hate|rude,ok=none'"
    )
    evaluate.add_argument(
        "--slices", action="append", type=_place, metavar="COLUMN", help="also score each of its values"
    )
    evaluate.add_argument("--positive", metavar="LABEL", help="the label whose recall a slice shows")
    evaluate.add_argument("--against", metavar="OTHER", help="a model to compare it with, post by post")
    for command in (evaluate, drift):
        command.add_argument("--out", dest="folder", type=_folder, help="also write a page in this folder")

    score = add("score", "score predictions against gold labels, matched by id")
    score.add_argument("gold", metavar="GOLD", type=Path, help="a table, or a catalogue task's test set")
    score.add_argument("predictions", metavar="PREDICTIONS", type=Path)
    gold = ["id", "label", "labels", "label_separator", "blank_label"]
    named = {
        predict: ["text"],
        drift: ["text"],
        picks: ["text"],
        evaluate: ["text", *gold, "annotator", "votes", "counts"],
        score: gold,
    }
    for command, columns in named.items():
        for key in (*columns, *LAYOUT_KEYS):
            command.add_argument(
                f"--{key.replace('_', '-')}",
                type=_place if key in (*LISTED_KEYS, "label", "annotator", "id", "sheet") else str,
                action="append" if key in LISTED_KEYS else "store",
                help=f"as a task's `{key}`, where it is not inferred"
                + (". Repeat it for each column" if key in LISTED_KEYS else ""),
            )
    for command in (score, evaluate, drift):
        _add_json(command)

    promote = add("promote", "give an alias to a version, whatever the evidence")
    promote.add_argument("model", metavar="MODEL", help="models:/NAME/VERSION, or models:/NAME@challenger")
    promote.add_argument("--alias", help="default: champion")
    rollback = add("rollback", "give an alias back to the version that held it before")
    rollback.add_argument("model", metavar="MODEL", help="models:/NAME@ALIAS")
    rollback.add_argument("--to", dest="version", type=_count, help="give it to this version instead")


def _add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help="print only JSON")


def _add_target(command: argparse.ArgumentParser) -> None:
    command.add_argument("-o", "--out", dest="target", metavar="OUT", type=Path, required=True)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, but got {text}.")
    return int(text)


def _place(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _folder(text: str) -> Path:
    """Parse an output folder, and check now, not after hours of training, that it can be written to."""
    path = Path(text).expanduser()
    existing = next(folder for folder in (path, *path.resolve().parents) if folder.exists())
    if not existing.is_dir():
        raise argparse.ArgumentTypeError(f"{existing} is a file. Name a folder.")
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        problem = f"{existing} can't be written to: {error.strerror}. Name another folder."
        raise argparse.ArgumentTypeError(problem) from None
    return path

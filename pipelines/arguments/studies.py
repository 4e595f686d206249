"""The arguments of the commands that take a spec."""

import argparse
from pathlib import Path

from pipelines.arguments.common import AddCommand, add_json, add_target, count, folder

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


def add_study_commands(add_command: AddCommand) -> None:
    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = add_command(name, summary)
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

    stages = {name: add(name, summary) for name, summary in STAGES.items()}
    for name in ("run", "analyze"):
        stages[name].add_argument("--out", dest="folder", type=folder, help="also write the report here")
    stages["member"].add_argument("--family", help="default: the spec's first")
    stages["member"].add_argument("--index", type=int, default=0, help="its place in the bag (default: 0)")

    stages["export"].add_argument("--system", help="default: the chosen one")
    stages["export"].add_argument("--alias", help="default: champion")
    stages["export"].add_argument("--int8", action="store_true", help="in 8 bits, and in ONNX where it can")
    stages["export"].add_argument("--onnx", action="store_true", help="as an ONNX model, without torch")
    stages["export"].add_argument("--hf", action="store_true", help="as one stock Hugging Face checkpoint")
    stages["export"].add_argument(
        "--out", dest="folder", type=folder, help="also write each task's model here"
    )

    check = add("check", "audit the data and estimate the cost, without training")
    check.add_argument("--save", metavar="FILE", type=Path, help="also write the spec here, ready to edit")
    for command in (stages["run"], check):
        command.add_argument(
            "--time", help="a limit on the clock, such as 90s, 10m or 2h (a table's default: 10m)"
        )
    status = add("status", "show each task's members and the time left")
    add_command("prune", "show the versions and weights that nothing needs any more").add_argument(
        "--delete", action="store_true", help="delete them"
    )
    pack = add("pack", "write each finished member as a small file, without weights")
    pack.add_argument("-o", "--out", dest="folder", metavar="FOLDER", type=folder, required=True)
    add("unpack", "add packed members to this store").add_argument(
        "paths", metavar="FILE_OR_FOLDER", type=Path, nargs="+"
    )
    compare = add("compare", "test the paired differences between systems of the store")
    compare.add_argument("systems", metavar="SYSTEM", nargs="+", help="two or more, as the report names them")
    compare.add_argument(
        "--out", dest="folder", type=folder, help="also write the table here, as CSV and LaTeX"
    )
    for command in (check, status, compare):
        add_json(command)
    suspects = add("suspects", "rank the training rows whose labels are likeliest to be wrong")
    add_target(suspects)
    suspects.add_argument("--rows", type=count, help="default: all that the model or a copy disputes")

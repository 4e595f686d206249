"""The `study` command. It imports a stage only to run it, so that `--help` is instant."""

import re
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from pipelines.arguments import build_parser
from pipelines.arguments.studies import STAGES
from pipelines.shipped import is_table, resolve
from study.core.errors import StudyError, UserError
from study.engine.processes.environment import take_over_process
from study.engine.processes.fork_server import importing_ahead
from study.engine.processes.interrupts import interruptible
from study.serving.saved import is_registered

TRAINING = ("search", "member", "bag", "ablate", "combine", "distill")  # the stages that share a module


def main(arguments: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    options = vars(build_parser().parse_args(arguments))
    take_over_process()
    try:
        with interruptible(), importing_ahead() if _follows_recipe(options) else nullcontext():
            _dispatch(options.pop("command"), dict(options), started)
    except (UserError, StudyError, FloatingPointError) as error:
        from study.core.terminal import printable

        print(printable(_reworded(str(error), options)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except KeyboardInterrupt:
        print("Stopped. What had finished is kept, and the same command goes on from there.", file=sys.stderr)
        sys.exit(130)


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

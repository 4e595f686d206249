"""The `search` stage."""

from study.engine.engine import Engine
from study.engine.stages import search as stage


def search(command: Engine) -> None:
    """Run one Optuna study for each task and searched family."""
    stage.search(command)

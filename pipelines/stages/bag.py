"""The `bag` stage."""

from study.engine.engine import Engine
from study.engine.stages import members as stage


def bag(command: Engine) -> None:
    """Train the members that each family lacks."""
    stage.bag(command)

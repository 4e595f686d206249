"""The `ablate` stage."""

from study.engine.engine import Engine
from study.engine.stages import members as stage


def ablate(command: Engine) -> None:
    """Train the members of the seed ablation's arms."""
    stage.ablate(command)

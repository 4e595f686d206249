"""The `combine` stage."""

from study.engine.engine import Engine
from study.engine.stages import combine as stage


def combine(command: Engine) -> None:
    """Fit the aggregators that the store lacks, from its features."""
    stage.combine(command)

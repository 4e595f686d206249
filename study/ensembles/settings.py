"""The spec's `combiners` and `aggregations`."""

from pydantic import Field

from study.settings import Settings


class Combination(Settings):
    kind: str
    steps: tuple[str, ...] = ()
    families: tuple[str, ...] = ()  # empty: the kind's usual scope


DEFAULT_COMBINATIONS: tuple[Combination, ...] = ()


class Aggregation(Settings):
    """A network over the concatenated, frozen features of several families' members."""

    families: tuple[str, ...] = Field(min_length=1)
    hidden: tuple[int, ...] = (256, 128)
    dropout: float = Field(0.1, ge=0, lt=1)
    learning_rate: float = Field(1e-3, gt=0)
    batch_size: int = Field(32, ge=1)
    epochs: int = Field(30, ge=1)
    patience: int = Field(3, ge=1)
    class_weights: bool = True

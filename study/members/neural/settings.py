"""The settings of the training loop, and of the LSTM."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from study.core.metrics import Metric
from study.core.settings import SpecPath
from study.members.base import Family


class IterativeFamily(Family):
    optional: ClassVar[tuple[str, ...]] = ("layer_decay", "max_grad_norm")

    holdout: float = Field(0.1, ge=0, le=0.5)
    class_weights: bool = True
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(48, ge=1)
    learning_rate: float = Field(5e-5, gt=0)
    layer_decay: float = Field(1.0, gt=0, le=1)  # times the rate of the layer above
    max_grad_norm: float | None = Field(None, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    bias_correction: bool = True
    warmup: float = Field(0.3, ge=0, le=1)  # as a share of all the steps
    decay: Literal["linear", "none"] = "linear"
    patience: int | None = Field(2, ge=1)  # none: train every epoch and keep the last weights
    eval_every: int | None = Field(None, ge=1)  # in batches; none: twice an epoch
    stop_metric: Metric = "weighted_f1"
    min_gain: float = Field(0.001, ge=0)
    stop_in_warmup: bool = False

    @model_validator(mode="after")
    def _check_stopping(self) -> Self:
        if self.patience and not self.holdout:
            raise ValueError("early stopping needs a hold-out. Set holdout above 0, or `patience: null`.")
        return self


class LstmFamily(IterativeFamily):
    pretrained = ("vectors",)

    vectors: SpecPath | None = None
    vocabulary: int = Field(100_000, ge=1)
    dimensions: int = Field(100, ge=1)  # of vectors that it learns
    hidden: int = Field(128, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    max_length: int = Field(128, ge=4)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(2e-3, gt=0)
    warmup: float = Field(0.0, ge=0, le=1)
    decay: Literal["linear", "none"] = "none"
    patience: int | None = Field(3, ge=1)

    @property
    def window(self) -> int:
        return self.max_length

    @property
    def may_use_16_bits(self) -> bool:
        return True

    def describe(self) -> str:
        return f"LSTM on {self.vectors.name}" if self.vectors else "LSTM with its own word vectors"

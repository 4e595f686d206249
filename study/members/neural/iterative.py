"""The members that the training loop fits, and their settings."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from pydantic import Field, model_validator

from study.core.metrics import Metric
from study.members.base import Family, Member
from study.members.costs import Work
from study.members.rows import Log, Outputs, Rows, Seeds

if TYPE_CHECKING:
    from study.members.neural.network import Network

FEWEST_STEPS = 100  # of a cheaper form


class IterativeFamily(Family):
    holdout: float = Field(0.1, ge=0, le=0.5)
    class_weights: bool = True
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(48, ge=1)
    learning_rate: float = Field(5e-5, gt=0)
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


F = TypeVar("F", bound=IterativeFamily)


def fewer_epochs(family: F, rows: int) -> Iterator[F]:
    for epochs in reversed(range(1, family.epochs)):
        if epochs * rows >= FEWEST_STEPS * family.batch_size:
            yield family.changed({"epochs": epochs})


class IterativeMember(Member[F]):
    has_features = takes_soft_labels = trains_by_steps = True

    @classmethod
    def cheaper_forms(cls, family: F, work: Work) -> Iterator[F]:
        return fewer_epochs(family, work.rows(family.models(work.folds)))

    @abstractmethod
    def _new_network(self, texts: list[str], seed: int) -> "Network": ...

    @abstractmethod
    def _saved_network(self, folder: Path) -> "Network": ...

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        self._take(self._new_network(train.texts, seeds.head))
        self._train(train, holdout, seeds, log)

    def _train(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        from study.members.neural import training

        training.fit(self.network, self.family, train, holdout, seeds, log)

    def _predict(self, texts: list[str]) -> Outputs:
        return self.network.predict(self.network.encode(texts))

    def _save(self, folder: Path) -> None:
        self.network.save(folder)

    def _load(self, folder: Path) -> None:
        from study.members.neural.blank import BlankWeights

        with BlankWeights():
            network = self._saved_network(folder)
        self._take(network)

    def _take(self, network: "Network") -> None:
        self.network = network.placed(self.device, self.threads)
        self.network.several = self.target.several

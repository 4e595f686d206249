"""The members that the training loop fits."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from study.members.base import Member
from study.members.costs import Workload
from study.members.neural.settings import IterativeFamily
from study.members.rows import Log, Outputs, Rows, Seeds

if TYPE_CHECKING:
    from study.members.neural.network import Network

FEWEST_STEPS = 100  # of a cheaper form


F = TypeVar("F", bound=IterativeFamily)


def fewer_epochs(family: F, rows: int) -> Iterator[F]:
    for epochs in reversed(range(1, family.epochs)):
        if epochs * rows >= FEWEST_STEPS * family.batch_size:
            yield family.changed({"epochs": epochs})


class IterativeMember(Member[F]):
    has_features = takes_soft_labels = trains_by_steps = True

    @classmethod
    def cheaper_forms(cls, family: F, work: Workload) -> Iterator[F]:
        return fewer_epochs(family, family.served_rows(work))

    @abstractmethod
    def _new_network(self, texts: list[str], seed: int) -> "Network": ...

    @abstractmethod
    def _saved_network(self, folder: Path) -> "Network": ...

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        self._set_network(self._new_network(train.texts, seeds.head))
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
        self._set_network(network)

    def _set_network(self, network: "Network") -> None:
        self.network = network.placed(self.device, self.threads)
        self.network.multilabel = self.target.multilabel

"""A fine-tuned Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from study.members.base import TRUNK
from study.members.costs import PASSES_A_STEP, Cost, Workload, sample_sizes
from study.members.neural.iterative import IterativeMember, fewer_epochs
from study.members.rows import Log, Outputs, Profile, Rows, Seeds
from study.members.transformer.base import EncoderMember
from study.members.transformer.costs import EncoderCosts
from study.members.transformer.settings import TransformerFamily
from study.text import normalize
from study.text.passages import Passages

if TYPE_CHECKING:
    from study.members.neural.network import Network
    from study.members.transformer.branch import Branch

FEWEST_ROWS = 4000  # that a cheaper form is cut down to
PROCESS_SECONDS = 2  # starting one, opening the store and building the network


class Transformer(EncoderMember[TransformerFamily], IterativeMember[TransformerFamily]):
    family_type = TransformerFamily
    _sharing: tuple[list[list[str]], Path] | None = None

    @classmethod
    def profile(cls, family: TransformerFamily, texts: Sequence[str]) -> Profile:
        from study.members.transformer.encoders import profile

        return profile(family, normalize(texts, family.normalize), family.pooling)

    @classmethod
    def cost(
        cls, family: TransformerFamily, work: Workload, profile: Profile, passages: Passages | None
    ) -> Cost:
        shape, models = cls.shape(family, work), family.models(work.folds)
        costs = EncoderCosts(work, shape, family.max_length, profile, passages)
        frozen = shape.layers if family.frozen_layers == "all" else family.frozen_layers
        rows = work.rows(models, family.most_rows)
        learnt = rows * family.epochs * family.soup  # rows, each as often as a step takes it
        read = PASSES_A_STEP * learnt + (rows if family.fitted_head else 0)
        tokens = read * costs.fitted / len(work.train) + work.answered(models, *costs.answered)
        layer = tokens * costs.token + learnt / family.batch_size * costs.update
        starting = costs.loading + PROCESS_SECONDS * work.speeds.slowness
        return costs.with_trunk(frozen, layer * (shape.layers - frozen) + starting)

    @classmethod
    def cheaper_forms(cls, family: TransformerFamily, work: Workload) -> Iterator[TransformerFamily]:
        """Yield fewer folds, epochs, rows and trained layers. Two folds cost a third of what four do."""
        models = family.models(work.folds)
        if min(models, work.dev_folds or models) > 2 and models % 2 == 0:
            yield (family := family.changed({"folds": 2}))
        rows = family.served_rows(work, family.most_rows)
        yield from (shorter := list(fewer_epochs(family, rows)))
        for sample in sample_sizes(rows, FEWEST_ROWS, 3):
            yield [family, *shorter][-1].changed({"most_rows": sample})
        shape = cls.shape(family, work)
        if shape.can_be_cut and shape.layers > 1 and not (family.frozen_layers or family.token_dropout):
            yield from (form.changed({"frozen_layers": shape.layers // 2}) for form in (family, *shorter))

    def _share(self, splits: list[list[str]], folder: Path) -> None:
        self._sharing = splits, folder

    def torch_model(self) -> "Network":
        return self.network

    def _predict(self, texts: list[str]) -> Outputs:
        return self.encoder.classify(texts, self.target)

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        super()._fit(train.sample(self.family.most_rows, seeds.split), holdout, seeds, log)

    def _train(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        from study.members.neural import soup
        from study.members.transformer.classifier import start_from_fitted_head

        if self.family.fitted_head:
            start_from_fitted_head(self.network, train.by_majority(), seeds.head)  # type: ignore[arg-type]
        if self.family.soup > 1:
            soup.fit(self.network, self.family, self.family.soup, train, holdout, seeds, log)
        else:
            super()._train(train, holdout, seeds, log)

    def _new_network(self, texts: list[str], seed: int) -> "Network":
        from study.members.transformer.branch import Branch
        from study.members.transformer.classifier import Classifier

        if not self.family.frozen_layers:
            return Classifier.pretrained(self.family, self.classes, seed)
        return self._shared(Branch.pretrained(self.family, self.classes, seed))

    def _saved_network(self, folder: Path) -> "Network":
        from study.members.transformer.branch import Branch
        from study.members.transformer.classifier import Classifier
        from study.members.transformer.trunk import Trunk

        if not self.family.frozen_layers:
            return Classifier.load(folder, self.family, self.classes)
        trunk = self.trunk or (Trunk.cut(self.family)[0] if self._sharing else Trunk.load(folder / TRUNK))
        return self._shared(Branch.load(folder, trunk, self.family, self.classes))

    def _shared(self, branch: "Branch") -> "Branch":
        self.trunk = branch.trunk
        if self._sharing:
            branch.placed(self.device, self.threads).share(*self._sharing)
        return branch

"""A fine-tuned Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from study.core.settings import from_spec_folder
from study.members.base import TRUNK, Family
from study.members.costs import Cost, Work, sample_sizes
from study.members.neural.iterative import IterativeFamily, IterativeMember, fewer_epochs
from study.members.rows import Log, Profile, Rows, Seeds, Shape
from study.members.transformer.costs import EncoderCosts
from study.text import normalize
from study.text.passages import Passages

if TYPE_CHECKING:
    from study.members.neural.network import Network
    from study.members.transformer.branch import Branch

FEWEST_ROWS = 4000  # that a cheaper form is cut down to
PASSES_A_STEP = 3.2  # what a step costs in forward passes, before its update
PROCESS_SECONDS = 14  # starting one, which imports torch, transformers and MLflow
PUM: dict[str, Any] = {
    "normalize": "pum",
    "max_length": 128,
    "pooling": "token",
    "epochs": 3,
    "batch_size": 32,
    "learning_rate": 2e-5,
    "weight_decay": 0,
    "warmup": 0,
    "decay": "none",
    "holdout": 0,
    "patience": None,
}
PRESETS: dict[str, dict[str, Any]] = {
    "bagged-bert": {"normalize": "trac", "max_length": 200, "eval_every": 40, "stop_in_warmup": True},
    "pum-bert": PUM | {"head": (256, 128), "activation": "relu"},
    "pum-xlnet": PUM | {"head": (256,), "activation": "tanh"},
}


class EncoderFamily(Family):
    pretrained = ("encoder", "revision")

    encoder: str = Field(min_length=1)
    revision: str | None = None
    max_length: int = Field(128, ge=4)
    frozen_layers: int | Literal["all"] = 0
    precision: Literal["auto", "float32"] = "auto"

    @field_validator("frozen_layers", mode="before")
    @classmethod
    def _check_frozen(cls, layers: Any) -> Any:
        is_count = type(layers) in (int, float) and layers >= 0 and layers % 1 == 0
        if not is_count and layers != "all":
            raise ValueError(f"give a number of layers, or the word all, but got {layers!r}.")
        return layers

    @field_validator("encoder")
    @classmethod
    def _prefer_folder(cls, encoder: str, info: ValidationInfo) -> str:
        folder = from_spec_folder(Path(encoder), info)
        return str(folder) if folder.is_dir() else encoder

    def pinned(self, revision: str) -> Self:
        return self.model_copy(update={"revision": revision})

    @property
    def window(self) -> int:
        return self.max_length

    @property
    def trunk_layers(self) -> int | str:
        return self.frozen_layers

    @property
    def hub_name(self) -> str | None:
        return None if Path(self.encoder).is_absolute() or Path(self.encoder).is_dir() else self.encoder

    def encoder_settings(self) -> dict[str, Any]:
        return self.model_dump(include={"encoder", "revision", "max_length", "normalize", "precision"})

    def shape(self, work: Work) -> Shape:
        from study.members.transformer.encoders import shape_of

        return work.once((self.encoder, self.revision), lambda: shape_of(self.encoder, self.revision))


class TransformerFamily(IterativeFamily, EncoderFamily):
    optional = ("frozen_layers", "fitted_head", "soup", "folds", "most_rows")

    pooling: Literal["pooler", "token", "last", "mean"] = "pooler"
    head: tuple[int, ...] = ()  # the widths of the hidden layers before the output layer
    activation: Literal["relu", "tanh"] = "relu"
    dropout: float = Field(0.1, ge=0, lt=1)
    token_dropout: float = Field(0.0, ge=0, lt=1)
    fitted_head: bool = False  # whether training starts from a logistic head on the pretrained features
    soup: int = Field(1, ge=1, le=100)  # the runs from one start whose weights a member averages
    folds: int | None = Field(None, ge=2)  # if fewer than the task's, so that each model leaves out several
    most_rows: int | None = Field(None, ge=10)  # it fits on a sample, if train has more
    micro_tokens: int = Field(2048, ge=1)  # in one forward pass, which bounds the memory

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, block: dict[str, Any]) -> dict[str, Any]:
        if (name := block.get("preset")) not in [None, *PRESETS]:
            raise ValueError(f'there is no preset "{name}". Choose from: {", ".join(PRESETS)}.')
        return PRESETS.get(name or "", {}) | {key: value for key, value in block.items() if key != "preset"}

    @model_validator(mode="after")
    def _check_trunk(self) -> Self:
        if self.frozen_layers and self.token_dropout:
            raise ValueError(
                "a shared trunk reads each post once, whole. Set token_dropout or frozen_layers to 0."
            )
        if self.fitted_head and (self.head or self.pooling == "pooler" or self.frozen_layers == "all"):
            raise ValueError(
                "a fitted head is one layer above layers that train. Set `pooling: mean`, and remove `head`. "
                "With every layer frozen, use `kind: frozen`."
            )
        return self

    def models(self, folds: int) -> int:
        return self.folds or super().models(folds)

    def in_less_memory(self, times: int) -> Self:
        return self.changed({"micro_tokens": self.micro_tokens // times or 1})

    def describe(self) -> str:
        name, frozen = Path(self.encoder).name, self.frozen_layers
        title = f"{name} with {frozen} layer{'s' * (frozen != 1)} frozen" if frozen else name
        title += f" ({self.folds} folds)" if self.folds else ""
        title += f" on {self.most_rows:,} of the rows" if self.most_rows else ""
        return f"{title}, as a soup of {self.soup}" if self.soup > 1 else title


class Transformer(IterativeMember[TransformerFamily]):
    family_type = TransformerFamily
    needs = ("huggingface-hub", "tokenizers", "torch", "transformers")
    has_int8 = True
    _sharing: tuple[list[list[str]], Path] | None = None

    @classmethod
    def profile(cls, family: TransformerFamily, texts: Sequence[str]) -> Profile:
        from study.members.transformer.encoders import profile

        return profile(family, normalize(texts, family.normalize))

    @classmethod
    def download(cls, family: EncoderFamily) -> None:
        from study.members.transformer.encoders import fetch

        fetch(family.encoder, family.revision)

    @classmethod
    def cost(cls, family: TransformerFamily, work: Work, profile: Profile, passages: Passages | None) -> Cost:
        shape, models = family.shape(work), family.models(work.folds)
        costs = EncoderCosts(work, shape, family.max_length, profile, passages)
        frozen = shape.layers if family.frozen_layers == "all" else family.frozen_layers
        rows, epochs = work.rows(models, family.most_rows), family.epochs * family.soup
        fitted = costs.fitted * rows / len(work.train)
        tokens = (PASSES_A_STEP * epochs + family.fitted_head) * fitted + work.answered(
            models, *costs.answered
        )
        layer = tokens * costs.token + epochs * rows / family.batch_size * costs.update
        starting = costs.loading + PROCESS_SECONDS * work.speeds.slowness
        return costs.with_trunk(frozen, layer * (shape.layers - frozen) + starting)

    @classmethod
    def cheaper_forms(cls, family: TransformerFamily, work: Work) -> Iterator[TransformerFamily]:
        """Two models on half of the rows each still answer every row, for a third of what four folds cost."""
        if (models := family.models(work.folds)) > 2 and models % 2 == 0:
            yield (family := family.changed({"folds": 2}))
        rows = work.rows(family.models(work.folds), family.most_rows)
        yield from (shorter := list(fewer_epochs(family, rows)))
        for sample in sample_sizes(rows, FEWEST_ROWS, 3):
            yield [family, *shorter][-1].changed({"most_rows": sample})

    @classmethod
    def save_trunk(cls, family: TransformerFamily, folder: Path) -> None:
        from study.members.transformer.trunk import Trunk

        Trunk.cut(family)[0].save(folder)

    def _share(self, splits: list[list[str]], folder: Path) -> None:
        self._sharing = splits, folder

    def _cuts(self, texts: list[str]) -> list[bool]:
        from study.members.transformer.encoders import cuts

        return cuts((self.trunk or self.network).tokenizer, texts, self.family.max_length)  # type: ignore[arg-type]

    def quantize(self) -> None:
        from study.members.transformer import int8

        self.family = self.family.changed({"precision": "float32"})
        self.network.allows_reduced = False
        int8.quantize(self.network)

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        super()._fit(train.sample(self.family.most_rows, seeds.split), holdout, seeds, log)

    def _train(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        from study.members.neural import soup
        from study.members.transformer.classifier import start_from_fitted_head

        if self.family.fitted_head:
            start_from_fitted_head(self.network, train, seeds.head)  # type: ignore[arg-type]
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

"""A fine-tuned Hugging Face encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from study.members.iterative import IterativeFamily, IterativeMember
from study.members.rows import Survey
from study.settings import from_spec_folder
from study.text import normalize

if TYPE_CHECKING:
    from study.members.network import Network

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


class TransformerFamily(IterativeFamily):
    pretrained = ("encoder", "revision")

    encoder: str = Field(min_length=1)
    revision: str | None = None
    max_length: int = Field(128, ge=4)
    pooling: Literal["pooler", "token", "mean"] = "pooler"
    head: tuple[int, ...] = ()  # the widths of the hidden layers before the output layer
    activation: Literal["relu", "tanh"] = "relu"
    dropout: float = Field(0.1, ge=0, lt=1)
    token_dropout: float = Field(0.0, ge=0, lt=1)
    precision: Literal["auto", "float32"] = "auto"
    micro_tokens: int = Field(2048, ge=1)  # in one forward pass, which bounds the memory

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, block: dict[str, Any]) -> dict[str, Any]:
        if (name := block.get("preset")) not in [None, *PRESETS]:
            raise ValueError(f'there is no preset "{name}". Choose from: {", ".join(PRESETS)}.')
        return PRESETS.get(name or "", {}) | {key: value for key, value in block.items() if key != "preset"}

    @field_validator("encoder")
    @classmethod
    def _prefer_folder(cls, encoder: str, info: ValidationInfo) -> str:
        folder = from_spec_folder(Path(encoder), info)
        return str(folder) if folder.is_dir() else encoder

    def pinned(self, revision: str) -> Self:
        return self.model_copy(update={"revision": revision})

    def describe(self) -> str:
        return Path(self.encoder).name


class Transformer(IterativeMember[TransformerFamily]):
    family_type = TransformerFamily
    needs = ("huggingface-hub", "tokenizers", "torch", "transformers")

    @classmethod
    def survey(cls, family: TransformerFamily, texts: Sequence[str]) -> Survey:
        from study.members.encoders import survey

        return survey(family, normalize(texts, family.normalize))

    def _new_network(self, texts: list[str], seed: int) -> "Network":
        from study.members.classifier import Classifier

        return Classifier.pretrained(self.family, self.classes, seed)

    def _saved_network(self, folder: Path) -> "Network":
        from study.members.classifier import Classifier

        return Classifier.load(folder, self.family, self.classes)

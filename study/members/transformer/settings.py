"""The settings of the kinds that stand on a Hugging Face encoder."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from study.core.settings import from_spec_folder
from study.members.base import Family
from study.members.neural.settings import IterativeFamily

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
    "bagged-bert": {
        "normalize": "trac",
        "max_length": 200,
        "eval_every": 40,
        "stop_in_warmup": True,
        # As in the authors' code, which gave the published scores. It waits one score longer than their text.
        "patience": 3,
        "bias_correction": False,
    },
    "pum-bert": PUM | {"head": (256, 128), "activation": "relu"},
    "pum-xlnet": PUM | {"head": (256,), "activation": "tanh"},
}


def _count_or_all(layers: Any) -> Any:
    is_count = type(layers) in (int, float) and layers >= 0 and layers % 1 == 0
    if not is_count and layers != "all":
        raise ValueError(f"give a number of layers, or the word all, but got {layers!r}.")
    return layers


Layers = Annotated[int | Literal["all"], BeforeValidator(_count_or_all)]


class EncoderFamily(Family):
    pretrained = ("encoder", "revision")
    trunk_setting: ClassVar[str]  # the one that says how many layers its trunk has

    encoder: str = Field(min_length=1)
    revision: str | None = None
    max_length: int = Field(128, ge=4)
    precision: Literal["auto", "float32"] = "auto"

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
    def trunk_layers(self) -> Layers:
        layers: Layers = getattr(self, self.trunk_setting)
        return layers

    @property
    def may_use_16_bits(self) -> bool:
        return self.precision == "auto"

    @property
    def hub_name(self) -> str | None:
        return None if Path(self.encoder).is_absolute() or Path(self.encoder).is_dir() else self.encoder

    def encoder_settings(self) -> dict[str, Any]:
        return self.model_dump(include={"encoder", "revision", "max_length", "normalize", "precision"})


class TransformerFamily(IterativeFamily, EncoderFamily):
    optional = (*IterativeFamily.optional, "frozen_layers", "fitted_head", "soup", "folds", "most_rows")
    trunk_setting = "frozen_layers"

    frozen_layers: Layers = 0  # the lowest, below those that train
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
        noun = "layer" if frozen == 1 else "layers"
        title = f"{name} with {frozen} {noun} frozen" if frozen else name
        title += f" ({self.folds} folds)" if self.folds and self.serve == "folds" else ""
        title += f" on {self.most_rows:,} of the rows" if self.most_rows else ""
        return f"{title}, as a soup of {self.soup}" if self.soup > 1 else title


class FrozenFamily(EncoderFamily):
    """A frozen encoder's settings. Members' keys, and formats 2 to 4, call `layers` `frozen_layers`."""

    trunk_setting = "layers"
    optional = ("int8",)

    layers: Layers = "all"  # how many of the lowest layers it uses
    int8: bool = False  # whether its encoder always runs as in an int8 ONNX model, on the CPU
    class_weights: bool = True

    @model_validator(mode="before")
    @classmethod
    def _read_stored_name(cls, block: dict[str, Any]) -> dict[str, Any]:
        return block if "layers" in block else _with_layers(block)

    @field_validator("layers")
    @classmethod
    def _check_layers(cls, layers: Layers) -> Layers:
        if not layers:
            raise ValueError("a frozen member needs layers. Give 1 or more, or the word all.")
        return layers

    def recipe(self) -> dict[str, Any]:
        return super().recipe() | {"frozen_layers": self.layers}  # which a stored search may name

    def identity(self) -> dict[str, Any]:
        return {name: value for name, value in super().identity().items() if name != "layers"}

    def changed(self, changes: dict[str, Any]) -> Self:
        return super().changed(_with_layers(changes))

    def describe(self) -> str:
        part = "" if self.layers == "all" else f" (its lowest {self.layers} layers)"
        return f"a head on frozen {Path(self.encoder).name}{part}"


def _with_layers(settings: dict[str, Any]) -> dict[str, Any]:
    return {"layers" if name == "frozen_layers" else name: value for name, value in settings.items()}

"""What the kinds that stand on an encoder have in common: fetching it, its trunk, and its exported forms."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from study.members.base import LightModel, Member
from study.members.costs import Workload
from study.members.rows import Shape
from study.members.transformer.architectures import why_not_covered
from study.members.transformer.settings import EncoderFamily

if TYPE_CHECKING:
    from study.members.transformer.light.encoder import LightEncoder
    from study.members.transformer.trunk import Trunk

HEAD = "head.safetensors"

F = TypeVar("F", bound=EncoderFamily)


class EncoderMember(Member[F]):
    needs = ("huggingface-hub", "tokenizers", "torch", "transformers")
    light_needs = ("onnxruntime", "tokenizers")
    has_features = has_int8 = True
    trunk: "Trunk | None" = None
    light: "LightEncoder | None" = None  # which runs in place of torch, in a light model

    @classmethod
    def download(cls, family: F) -> None:
        from study.members.transformer.encoders import fetch

        fetch(family.encoder, family.revision)

    @classmethod
    def shape(cls, family: F, work: Workload) -> Shape:
        from study.members.transformer.encoders import shape_of

        return work.once((family.encoder, family.revision), lambda: shape_of(family.encoder, family.revision))

    @classmethod
    def save_trunk(cls, family: F, folder: Path) -> None:
        from study.members.transformer.trunk import Trunk

        Trunk.cut(family)[0].save(folder)

    @classmethod
    def why_not_light(cls, family: F, saved: Path | None = None) -> str | None:
        from study.members.transformer.encoders import config_of

        config = config_of(str(saved), None) if saved else config_of(family.encoder, family.revision)
        return why_not_covered(config)

    def use_float32(self) -> None:
        self.family = self.family.changed({"precision": "float32"})

    def quantize(self) -> None:
        self.use_float32()

    def load_light(self, folder: Path, model: LightModel) -> None:
        from study.members.transformer.light.encoder import LightEncoder

        self.light = LightEncoder(folder, model, self.family.encoder, self.family.max_length)

    def _cuts(self, texts: list[str]) -> list[bool]:
        if self.light:
            return self.light.cuts(texts)
        from study.members.transformer.encoders import cuts

        return cuts(self._tokenizer(), texts, self.family.max_length)

    @abstractmethod
    def _tokenizer(self) -> Any: ...

"""What the kinds with a pretrained encoder share: fetching it, its trunk, and the runtime that it runs on."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from study.core.metrics import Floats
from study.core.targets import Target
from study.members.base import Member
from study.members.costs import Workload
from study.members.rows import Outputs, Shape
from study.members.transformer.settings import EncoderFamily

if TYPE_CHECKING:
    from study.members.transformer.trunk import Trunk

HEAD = "head.safetensors"

F = TypeVar("F", bound=EncoderFamily)


class Encoder(Protocol):
    """An encoder that predicts, on torch (`TorchEncoder`) or on ONNX Runtime (`OnnxEncoder`)."""

    def is_truncated(self, texts: list[str]) -> list[bool]: ...

    def layer_means(self, texts: list[str]) -> Floats:
        """Return a frozen member's features (posts, 2, width): the last layer's and upper half's means."""

    def classify(self, texts: list[str], target: Target) -> Outputs:
        """Return a fine-tuned member's probabilities and features."""


class EncoderMember(Member[F]):
    needs = ("huggingface-hub", "tokenizers", "torch", "transformers")
    light_needs = ("onnxruntime", "tokenizers")
    has_features = has_int8 = True
    trunk: "Trunk | None" = None
    onnx_encoder: Encoder | None = None  # set when the member is loaded from an ONNX model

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

    @property
    def encoder(self) -> Encoder:
        if self.onnx_encoder:
            return self.onnx_encoder
        from study.members.transformer.torch_encoder import TorchEncoder

        return TorchEncoder(self.torch_model(), self.family, self.device, self.threads)

    @abstractmethod
    def torch_model(self) -> Any: ...

    def _is_truncated(self, texts: list[str]) -> list[bool]:
        return self.encoder.is_truncated(texts)

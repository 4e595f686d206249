"""The exporter contract: converting a kind's trained members to ONNX, int8 or a Hugging Face checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from study.core.memo import Memo
from study.members.base import Family, Member
from study.members.cores import Cores

M = TypeVar("M", bound=Member[Any])


@dataclass(frozen=True)
class OnnxModel(Memo):
    """What the members of one ONNX model share. It predicts without torch or scikit-learn."""

    folder: Path
    families: Sequence[Family] = ()  # only for writing
    int8: bool = False  # only for writing
    cores: Cores = field(default_factory=Cores)  # only for predicting


class Exporter(Generic[M]):
    """The default exporter, which puts a member's ordinary files in an ONNX model and converts nothing.

    In the checks, `saved` is the folder of a trained member or its trunk. Without it they use the settings.
    """

    def onnx_error(self, family: Any, saved: Path | None = None) -> str | None:
        """Return why a family can't go in an ONNX model although its kind has `light_needs`, or None."""
        return None

    def hf_export_error(self, family: Any, saved: Path | None = None) -> str | None:
        """Return why no class of transformers can express the family's members, or None."""
        return f"it is {family.describe()}, and no fine-tune."

    def save_onnx(self, member: M, folder: Path, model: OnnxModel) -> None:
        member._save(folder)

    def load_onnx(self, member: M, folder: Path, model: OnnxModel) -> None:
        member._load(folder)

    def save_hf(self, member: M, folder: Path, labels: list[str], offsets: list[float]) -> list[str]:
        """Write a checkpoint whose logits are the member's plus `offsets`, and return its card's caveats."""
        raise NotImplementedError

    def use_float32(self, member: M) -> None:
        """Make the member predict in float32, if its family has a setting for that."""

    def quantize(self, member: M) -> None:
        """Convert the member's own weights, but not its trunk's. A kind that `has_int8` needs this."""
        raise NotImplementedError

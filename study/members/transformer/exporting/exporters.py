"""The exporters of fine-tuned and frozen members. Loading an ONNX member must not import torch."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from safetensors.numpy import save_file

from study.members.exporter import Exporter, OnnxModel
from study.members.neural.dense import DenseStack
from study.members.transformer.architectures import onnx_error
from study.members.transformer.base import HEAD, EncoderMember
from study.members.transformer.exporting.hf_heads import hf_head_error
from study.members.transformer.frozen import Frozen
from study.members.transformer.member import Transformer
from study.members.transformer.settings import EncoderFamily, TransformerFamily

M = TypeVar("M", bound=EncoderMember[Any])


class EncoderExporter(Exporter[M]):
    def onnx_error(self, family: EncoderFamily, saved: Path | None = None) -> str | None:
        from study.members.transformer.encoders import config_of

        config = config_of(str(saved), None) if saved else config_of(family.encoder, family.revision)
        return onnx_error(config)

    def use_float32(self, member: M) -> None:
        member.family = member.family.changed({"precision": "float32"})


class FrozenExporter(EncoderExporter[Frozen]):
    def save_onnx(self, member: Frozen, folder: Path, model: OnnxModel) -> None:
        from study.members.transformer.onnx.writing import write_trunk

        model = replace(model, int8=model.int8 or member.family.int8)
        write_trunk(member.torch_model(), member.family, folder, model)
        member._save(folder)

    def load_onnx(self, member: Frozen, folder: Path, model: OnnxModel) -> None:
        from study.members.transformer.onnx.encoder import OnnxEncoder

        member.onnx_encoder = OnnxEncoder(folder, model, member.family)
        member._load(folder)

    def quantize(self, member: Frozen) -> None:
        """Turn off the family's ONNX int8 pass, since its trunk is about to be quantized in torch."""
        member.family = member.family.changed({"precision": "float32", "int8": False})


class TransformerExporter(EncoderExporter[Transformer]):
    def hf_export_error(self, family: TransformerFamily, saved: Path | None = None) -> str | None:
        if not saved:
            return None
        return hf_head_error(family, json.loads((saved / "config.json").read_bytes())["model_type"])

    def save_onnx(self, member: Transformer, folder: Path, model: OnnxModel) -> None:
        from study.members.transformer.onnx.writing import write_network

        save_file(write_network(member.network, member.family, folder, model), folder / HEAD)

    def load_onnx(self, member: Transformer, folder: Path, model: OnnxModel) -> None:
        from study.members.transformer.onnx.encoder import OnnxEncoder

        head = DenseStack(folder / HEAD, member.family.activation)
        member.onnx_encoder = OnnxEncoder(folder, model, member.family, head)

    def save_hf(
        self, member: Transformer, folder: Path, labels: list[str], offsets: list[float]
    ) -> list[str]:
        from study.members.transformer.exporting.hf_checkpoint import write_hf_checkpoint

        return write_hf_checkpoint(member.network, labels, offsets, folder)  # type: ignore[arg-type]

    def use_float32(self, member: Transformer) -> None:
        super().use_float32(member)
        member.network.allows_reduced = False

    def quantize(self, member: Transformer) -> None:
        from study.members.transformer import int8

        self.use_float32(member)
        int8.quantize(member.network)

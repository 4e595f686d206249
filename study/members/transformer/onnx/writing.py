"""Writing a member's encoder into an ONNX model, with the list of the files that it uses."""

import hashlib
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from study.core.errors import UserError
from study.core.metrics import Floats
from study.members.exporter import OnnxModel
from study.members.transformer.architectures import layers_of
from study.members.transformer.int8 import is_quantized
from study.members.transformer.onnx.encoder import FILES, SHARED, EncoderFiles
from study.members.transformer.onnx.layers import Layers
from study.members.transformer.settings import EncoderFamily, TransformerFamily


@torch.no_grad()
def write_network(
    network: Any, family: TransformerFamily, folder: Path, model: OnnxModel
) -> dict[str, Floats]:
    """Write the encoder of a `Classifier` or a `Branch`, and return the head's weights."""
    head = {name: weight.numpy() for name, weight in network.head.state_dict().items()}
    if not family.frozen_layers:
        base, layers, pooler = network, layers_of(network.encoder), getattr(network.encoder, "pooler", None)
    else:
        base, layers, pooler = network.trunk, list(network.layers), network.pooler
    files = _shared_files(base, family, model)
    if layers:
        graph = Layers(base.encoder, not family.frozen_layers, model.int8)
        graph.add_top(layers, family.pooling, pooler)
        files = files.model_copy(update={"stages": (*files.stages, graph.save(model.folder / SHARED))})
    else:  # the head's first layer takes over the standardising
        head["0.weight"] = head["0.weight"].astype(float) / network.spread.numpy()
        head["0.bias"] = head["0.bias"] - head["0.weight"] @ network.centre.numpy()
    (folder / FILES).write_text(files.model_dump_json(indent=2))
    return head


@torch.no_grad()
def write_trunk(trunk: Any, family: EncoderFamily, folder: Path, model: OnnxModel) -> None:
    (folder / FILES).write_text(_shared_files(trunk, family, model).model_dump_json(indent=2))


def _shared_files(base: Any, family: EncoderFamily, model: OnnxModel) -> EncoderFiles:
    """Write the tokenizer and any trunk once for all of a family's members."""
    if is_quantized(base.encoder):
        raise UserError("This model is already in int8. Export its study with `--onnx --int8` instead.")
    return model.once(
        (family.encoder, family.revision, family.trunk_layers, model.int8),
        lambda: EncoderFiles(
            tokenizer=_write_tokenizer(base.tokenizer, model.folder / SHARED),
            unknown=base.tokenizer.unk_token_id or 0,
            segment_end=getattr(base.encoder, "segment_end", None),
            stages=_write_stages(base, family, model) if family.trunk_layers else (),
        ),
    )


def _write_tokenizer(tokenizer: Any, folder: Path) -> str:
    if not (backend := getattr(tokenizer, "backend_tokenizer", None)):
        raise UserError(f"{type(tokenizer).__name__} needs transformers to run. Export without ONNX.")
    backend.no_truncation()
    backend.no_padding()
    content = backend.to_str().encode()
    folder.mkdir(exist_ok=True)
    (folder / (name := f"{hashlib.sha256(content).hexdigest()[:16]}.json")).write_bytes(content)
    return name


def _write_stages(trunk: Any, family: EncoderFamily, model: OnnxModel) -> tuple[str, ...]:
    """Write a trunk in stages that end wherever another family's does, so the two share lower layers."""
    layers = layers_of(trunk.encoder)
    alike = [each for each in model.families if each.encoder_settings().get("encoder") == family.encoder]
    ends = [end for end in range(1, len(layers)) if any(each.trunk_layers == end for each in alike)]

    def write(start: int, end: int) -> str:
        graph = Layers(trunk.encoder, not start, model.int8)
        graph.add_trunk(layers[start:end], end < len(layers) + trunk.layers_above)
        return graph.save(model.folder / SHARED)

    return tuple(
        model.once((family.encoder, family.revision, span, model.int8), partial(write, *span))
        for span in pairwise([0, *ends, len(layers)])
    )

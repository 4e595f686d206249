"""An ensemble's light copy."""

import hashlib
import shutil
from itertools import pairwise
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from study.core.errors import UserError
from study.export.onnx.layers import Layers, array, layers_of
from study.members.kinds import described_member, load_bag
from study.members.transformer.frozen import Frozen
from study.members.transformer.int8 import is_quantized
from study.members.transformer.member import EncoderFamily
from study.serving.ensemble import MANIFEST, Manifest, bag_folder, weights_folder
from study.serving.light.encoded import ROUTE, SHARED, Route
from study.serving.light.head import HEAD


def write_onnx(source: Path, target: Path, int8: bool = False) -> None:
    """Whatever has no encoder is linked to, as it is."""
    manifest = Manifest.read(source)
    families = {
        name: family
        for name, indexes in manifest.members.items()
        if isinstance(
            family := described_member(weights_folder(source, name, indexes[0])).family, EncoderFamily
        )
    }
    bags = {bag_folder(source, name) for name in families}
    shutil.copytree(source, target, True, lambda folder, names: names if Path(folder) in bags else [])
    for name, family in families.items():
        # A trunk is cut wherever another family's ends, so that the two share the layers below.
        ends = {each.frozen_layers for each in families.values() if each.encoder == family.encoder}
        writer, indexes = _Writer(target / SHARED, int8), manifest.members[name]
        for index, member in zip(indexes, load_bag(bag_folder(source, name), indexes), strict=True):
            (folder := weights_folder(target, name, index)).mkdir()
            shutil.copy(weights_folder(source, name, index) / "member.json", folder)
            route = writer.route(member, {end for end in ends if isinstance(end, int)})
            (folder / ROUTE).write_text(route.model_dump_json(indent=2))
            save_file(_head(member), folder / HEAD)
    (target / MANIFEST).write_text(
        manifest.model_copy(update={"runtime": "onnx"}).model_dump_json(indent=2), "utf-8"
    )


class _Writer:
    """Of one family's graphs. Its members have one tokenizer, and one trunk if any."""

    def __init__(self, folder: Path, int8: bool) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.int8 = folder, int8
        self._common: Route | None = None

    def route(self, member: Any, ends: set[int]) -> Route:
        base = member.trunk or member.network
        if is_quantized(base.encoder):
            raise UserError("This model is already in int8. Export its study with `--onnx --int8` instead.")
        common = self._common = self._common or Route(
            tokenizer=self._tokenizer(base.tokenizer),
            unknown=base.tokenizer.unk_token_id or 0,
            segment_end=getattr(base.encoder, "segment_end", None),
            stages=self._trunk(base, ends) if member.trunk else (),
        )
        if isinstance(member, Frozen) or (member.trunk and not member.network.layers):
            return common
        graph, network = Layers(base.encoder, not member.trunk, self.int8), member.network
        if member.trunk:
            graph.add_top(list(network.layers), member.family.pooling, network.pooler)
        else:
            graph.add_top(
                layers_of(base.encoder), member.family.pooling, getattr(base.encoder, "pooler", None)
            )
        return common.model_copy(update={"stages": (*common.stages, graph.save(self.folder))})

    def _tokenizer(self, tokenizer: Any) -> str:
        if not (backend := getattr(tokenizer, "backend_tokenizer", None)):
            raise UserError(f"{type(tokenizer).__name__} needs transformers to run. Export without ONNX.")
        backend.no_truncation()
        backend.no_padding()
        content = backend.to_str().encode()
        (self.folder / (name := f"{hashlib.sha256(content).hexdigest()[:16]}.json")).write_bytes(content)
        return name

    def _trunk(self, trunk: Any, ends: set[int]) -> tuple[str, ...]:
        layers, names = layers_of(trunk.encoder), []
        for start, end in pairwise(sorted({0, len(layers), *(end for end in ends if end < len(layers))})):
            graph = Layers(trunk.encoder, not start, self.int8)
            graph.add_trunk(layers[start:end], end < len(layers) + trunk.layers_above)
            names.append(graph.save(self.folder))
        return tuple(names)


def _head(member: Any) -> dict[str, Any]:
    if isinstance(member, Frozen):
        return {"head": member.head}
    network = member.network
    head = {name: array(weight) for name, weight in network.head.state_dict().items()}
    if member.trunk and not network.layers:  # its first layer takes over the standardising
        head["0.weight"] = head["0.weight"].astype(float) / array(network.spread)
        head["0.bias"] = head["0.bias"] - head["0.weight"] @ array(network.centre)
    return head

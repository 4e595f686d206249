"""The kinds of member, and reading their settings and saved folders."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from study.core.targets import Classes, LabelSets
from study.members.base import HEADER, TRUNK, Family, Member, SharedLayers
from study.members.exporter import Exporter, OnnxModel
from study.members.neural.lstm import Lstm
from study.members.sparse.fast_text import FastText
from study.members.sparse.linear import Linear
from study.members.sparse.naive_bayes import NaiveBayes
from study.members.sparse.svc import Svc
from study.members.transformer.exporting.exporters import FrozenExporter, TransformerExporter
from study.members.transformer.frozen import Frozen
from study.members.transformer.member import Transformer
from study.text.worst_passages import read_passages

KINDS: dict[str, type[Member[Any]]] = {
    "transformer": Transformer,
    "linear": Linear,
    "naive_bayes": NaiveBayes,
    "svc": Svc,
    "fasttext": FastText,
    "lstm": Lstm,
    "frozen": Frozen,
}
EXPORTERS: dict[type, Exporter[Any]] = {Transformer: TransformerExporter(), Frozen: FrozenExporter()}


def exporter_for(family: Family) -> Exporter[Any]:
    return next((EXPORTERS[each] for each in KINDS[family.kind].__mro__ if each in EXPORTERS), Exporter())


def parse_family(block: Any, folder: Path | None = None) -> Family:
    """Validate a family's settings as those of its kind. Paths start at `folder`."""
    if isinstance(block, Family):
        return block
    if not isinstance(block, dict) or block.get("kind") not in list(KINDS):
        raise ValueError(f"a family needs a `kind`, one of: {', '.join(KINDS)}.")
    return KINDS[block["kind"]].family_type.model_validate(block, context=folder)


def uses_torch(families: Iterable[Family]) -> bool:
    return any("torch" in KINDS[family.kind].needs for family in families)


def described_member(folder: Path, device: str = "cpu") -> Member[Any]:
    """Return a saved member with its settings but without its weights."""
    header = json.loads((folder / HEADER).read_text())
    family = parse_family(header["family"])
    member = KINDS[family.kind](family, header["classes"], device)
    target, passages = (LabelSets if header.get("several") else Classes), header.get("passages")
    return member.for_task(target(member.classes), read_passages(passages))


def load_member(folder: Path, device: str = "cpu", trunk: SharedLayers | None = None) -> Member[Any]:
    """Read what `Member.save` wrote. It needs no network and unpickles nothing."""
    member = described_member(folder, device)
    member.trunk = trunk
    member._load(folder)
    return member


def load_bag(folder: Path, indexes: Iterable[int], device: str = "cpu") -> Iterator[Member[Any]]:
    """Load the members in these numbered folders, all on the one trunk that may lie beside them."""
    trunk = None
    if (folder / TRUNK).is_dir():
        from study.members.transformer.trunk import Trunk

        trunk = Trunk.load(folder / TRUNK)
    return (load_member(folder / str(index), device, trunk) for index in indexes)


def load_onnx_member(folder: Path, model: OnnxModel) -> Member[Any]:
    """Read what `Exporter.save_onnx` wrote. The member runs on the CPU."""
    member = described_member(folder)
    exporter_for(member.family).load_onnx(member, folder, model)
    return member

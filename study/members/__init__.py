"""The kinds of member. They know no ensemble and no store."""

import json
from pathlib import Path
from typing import Any

from study.members.base import Family, Member
from study.members.fast_text import FastText
from study.members.linear import Linear
from study.members.lstm import Lstm
from study.members.naive_bayes import NaiveBayes
from study.members.svc import Svc
from study.members.transformer import Transformer

KINDS: dict[str, type[Member[Any]]] = {
    "transformer": Transformer,
    "linear": Linear,
    "naive_bayes": NaiveBayes,
    "svc": Svc,
    "fasttext": FastText,
    "lstm": Lstm,
}


def parse_family(block: Any, folder: Path | None = None) -> Family:
    """Validate a family's settings as those of its kind. Paths start at `folder`."""
    if isinstance(block, Family):
        return block
    if not isinstance(block, dict) or block.get("kind") not in list(KINDS):
        raise ValueError(f"a family needs a `kind`, one of: {', '.join(KINDS)}.")
    return KINDS[block["kind"]].family_type.model_validate(block, context=folder)


def load_member(folder: Path, device: str = "cpu") -> Member[Any]:
    """Read what `Member.save` wrote. It needs no network and unpickles nothing."""
    header = json.loads((folder / "member.json").read_text())
    family = parse_family(header["family"])
    member = KINDS[family.kind](family, header["classes"], device)
    member._load(folder)
    return member

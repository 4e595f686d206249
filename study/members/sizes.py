"""How large families are in an exported model, before it is built."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from study.members.base import Family
from study.members.kinds import KINDS
from study.members.rows import Profile

INT8_SHARE = 0.275  # of float32's bytes: a quarter, and a tenth more for the scales and the tokenizer
BESIDES = 2_000_000  # bytes of a model's code, card and hashes of posts


class Size(NamedTuple):
    """A family's bytes in an exported model."""

    each: float  # for every member
    trunk: float = 0  # which an ONNX model holds once for all the families on this `encoder`
    encoder: str = ""


def size_of(family: Family, profile: Profile, models: int = 1, int8: bool = True) -> Size:
    """Estimate a family's exported size, when each member is served by so many models."""
    share = INT8_SHARE if int8 and KINDS[family.kind].has_int8 else 1
    encoder = family.encoder_settings().get("encoder", "") if profile.trunk_bytes else ""
    return Size(share * models * profile.weight_bytes, share * profile.trunk_bytes, encoder)


def model_bytes(bags: Iterable[tuple[Size, int]]) -> int:
    """Estimate a model's bytes, from each family's size and number of members."""
    own, trunks = 0.0, defaultdict[str, float](float)
    for size, members in bags:
        own += members * size.each
        trunks[size.encoder] = max(trunks[size.encoder], size.trunk)
    return round(BESIDES + own + sum(trunks.values()))


def exported_bytes(family: Family, profile: Profile, int8: bool = True) -> int:
    """Estimate the bytes of a model that holds only one member of the family."""
    return model_bytes([(size_of(family, profile, int8=int8), 1)])

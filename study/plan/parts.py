"""The models that one member consists of. On a task without folds, it is a single one."""

from enum import StrEnum, auto
from typing import NamedTuple


class Role(StrEnum):
    WHOLE = auto()  # fits on every training row, and is served
    FOLD = auto()  # leaves a fold out, and is served with any other folds' models
    OUT_OF_FOLD = auto()  # leaves a fold out only to answer it


class Part(NamedTuple):
    role: Role
    fold: int | None = None  # that it leaves out

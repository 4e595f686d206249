"""The base of every block of a spec."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Settings(BaseModel):
    """An immutable block that refuses unknown keys, so that a misspelt one can't leave a default in force."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def from_spec_folder(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the spec's folder, which validation receives as its context."""
    folder: Path = info.context or Path()
    return (folder / path.expanduser()).resolve()


SpecPath = Annotated[Path, AfterValidator(from_spec_folder)]


def as_list(names: object) -> object:
    """Wrap a lone name in a list, and return anything else unchanged."""
    return [names] if isinstance(names, str) else names

"""The base of every block of a spec."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Settings(BaseModel):
    """Immutable, and strict about keys: a misspelt one must not silently leave a default in force."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def from_spec_folder(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the spec's folder, which validation receives as its context."""
    folder: Path = info.context or Path()
    return (folder / path.expanduser()).resolve()


SpecPath = Annotated[Path, AfterValidator(from_spec_folder)]


def as_list(names: object) -> object:
    """A lone name, where a list of them may stand."""
    return [names] if isinstance(names, str) else names

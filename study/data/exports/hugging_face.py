"""Hugging Face's Parquet files, which number their classes and keep the names in their metadata."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

UNLABELLED = -1
Names = Mapping[int, str]


def class_names(metadata: Mapping[bytes, bytes] | None, kept: Collection[str] = ()) -> dict[str, Names]:
    """Return the names of the numbers in each column of classes. A number in `kept` stays a number."""
    found: dict[str, Names] = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # it is none of Hugging Face's
        for column, feature in json.loads((metadata or {})[b"huggingface"])["info"]["features"].items():
            match feature:
                case {"names": list(names)} | {"feature": {"names": list(names)}} | [{"names": list(names)}]:
                    numbered = enumerate(["", *names], UNLABELLED)
                    found[column] = {n: name for n, name in numbered if str(n) not in kept or str(n) in names}
    return found


def with_names(value: Any, names: Names) -> Any:
    """Replace a class's number, or each of a list of them, by its name."""
    if isinstance(value, list):
        return [with_names(each, names) for each in value]
    return names.get(value, value) if isinstance(value, int) else value

"""A caller's classes and texts, in forms that a table's cells can carry."""

import re
from collections.abc import Iterable
from typing import Any

from study.data.labels.cells import is_set

HALF = re.compile("[\ud800-\udfff]")  # of a surrogate pair, which UTF-8 can't hold


def whole(text: object) -> str:
    """With halves that belong together joined, and the replacement character for any other."""
    spelt = str(text)
    return (
        spelt.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if HALF.search(spelt) else spelt
    )


def escaped(key: object) -> str:
    """For an id or a group, which must stay apart from every other."""
    return str(key).encode(errors="backslashreplace").decode()


def cell_of(label: object) -> str:
    """A class such as "[1]" would be read as a list of labels, unless a space comes first."""
    name = str(label)
    return f" {name}" if is_set(name.lstrip(" ")) else name


def respelt(results: Any, classes: Iterable[object]) -> Any:
    """Results that name the classes by their cells, with the caller's names in their place."""
    names = {cell_of(label): str(label) for label in classes}

    def walk(part: Any) -> Any:
        if isinstance(part, dict):
            return {walk(key): walk(value) for key, value in part.items()}
        if isinstance(part, list):
            return list(map(walk, part))
        return names.get(part, part) if isinstance(part, str) else part

    return walk(results)

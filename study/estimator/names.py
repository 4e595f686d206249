"""A caller's classes and texts, in forms that a table's cells can carry."""

import re
from collections.abc import Iterable
from typing import Any

from study.data.labels.cells import is_set

SURROGATE = re.compile("[\ud800-\udfff]")  # half of a pair, which UTF-8 can't hold


def valid_unicode(text: object) -> str:
    """Return the text with its surrogate pairs joined, and U+FFFD for any lone surrogate."""
    spelt = str(text)
    return (
        spelt.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if SURROGATE.search(spelt)
        else spelt
    )


def escaped(key: object) -> str:
    """Escape any lone surrogate in an id or a group, so that distinct keys stay distinct."""
    return str(key).encode(errors="backslashreplace").decode()


def cell_of(label: object) -> str:
    """Spell a class as a table's cell. One such as "[1]" gets a space, or it would be read as a list."""
    name = str(label)
    return f" {name}" if is_set(name.lstrip(" ")) else name


def respelt(results: Any, classes: Iterable[object]) -> Any:
    """Return the results with the caller's class names in place of their cells."""
    names = {cell_of(label): str(label) for label in classes}

    def walk(part: Any) -> Any:
        if isinstance(part, dict):
            return {walk(key): walk(value) for key, value in part.items()}
        if isinstance(part, list):
            return list(map(walk, part))
        return names.get(part, part) if isinstance(part, str) else part

    return walk(results)

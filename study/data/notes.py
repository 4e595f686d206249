"""The notes and warnings that are collected for the user while a task's rows are read."""

from collections.abc import Iterable


class WarningNote(str):
    """A note that deserves a look, and so is shown as a warning."""

    __slots__ = ()


def separate_warnings(notes: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Separate the plain notes from the warnings, and drop repeats."""
    distinct = dict.fromkeys(notes)
    plain = tuple(note for note in distinct if not isinstance(note, WarningNote))
    return plain, tuple(str(note) for note in distinct if isinstance(note, WarningNote))

"""What is said about a task's rows as they are read. A note tells what was done."""

from collections.abc import Iterable


class Caution(str):
    """A note that deserves a look, and so is shown as a warning."""

    __slots__ = ()


def sorted_out(notes: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The plain notes and the warnings, each only once."""
    distinct = dict.fromkeys(notes)
    return (
        tuple(note for note in distinct if not isinstance(note, Caution)),
        tuple(str(note) for note in distinct if isinstance(note, Caution)),
    )

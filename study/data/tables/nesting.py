"""Objects within a row. One is opened into columns such as `data.text` if the task needs what it holds.

The others stay whole, since an object may be one value, as a post's flags or its votes are.
"""

from collections.abc import Collection, Iterator, Sequence

from study.core.spelling import casefold
from study.data.exports.shape import Record
from study.data.names import LABEL_NAMES, TEXT_NAMES, is_label, words_in
from study.data.settings import Columns, Layout

DEEPEST = 8  # levels


def objects_to_open(sample: Sequence[Record], layout: Layout) -> set[str]:
    """Return the case-folded paths that lead to a stated column, or to a post or label that the rows lack."""
    leaves = {path: value for record in sample for path, value in _leaves(record, ()) if value}
    top = {key for record in sample for key in record}
    words = {path: value for path, value in leaves.items() if isinstance(value, str)}
    wanted: list[tuple[str, ...]] = []
    if not any(len(path) == 1 and TEXT_NAMES & {*words_in(path[0])} for path in words):
        prose = [path for path, value in words.items() if " " in value or casefold(path[-1]) in TEXT_NAMES]
        is_only_nested = all(len(path) > 1 for path in prose)
        wanted += [path for path in prose if is_only_nested or casefold(path[-1]) == "text"]
    if not any(is_label(key) or casefold(key) in LABEL_NAMES for key in top):
        wanted += [path for path in leaves if casefold(path[-1]) == "label"]
    stated = layout.named if isinstance(layout, Columns) else []
    wanted += [tuple(name.split(".")) for name in stated if name not in top]
    return {casefold(".".join(path[:end])) for path in wanted for end in range(1, len(path))}


def flatten(record: Record, opened: Collection[str], prefix: str = "") -> Record:
    cells: Record = {}
    for key, value in record.items():
        if isinstance(value, dict | None) and casefold(prefix + key) in opened:
            cells |= flatten(value or {}, opened, f"{prefix}{key}.")
        else:
            cells[prefix + key] = value
    return cells


def _leaves(record: Record, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(path) < DEEPEST:
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value

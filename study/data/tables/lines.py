"""Files with one post on each line: alone, or with its labels as fastText writes them."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from study.core.errors import UserError
from study.data.settings import Columns, Layout
from study.data.tables.cells import Row, as_text
from study.data.tables.decoding import open_text
from study.data.tables.delimited import HEAD, has_columns

SUFFIXES = (".txt", ".text", "")
LABEL = re.compile(r"(?<![^\s,;|])__label__(\S+?)(?: ?[,;|])?(?:\s+|$|(?=__label__))")


def is_fasttext(head: list[str], layout: Layout) -> bool:
    """Return whether the lines are fastText's. A TSV with `header: false` may have such labels too."""
    tabs = head[0].count("\t")
    return bool(LABEL.search(head[0])) and (not tabs or (tabs == 1 and layout.header is None))


def is_plain(path: Path, head: list[str], layout: Layout) -> bool:
    """Return whether each line is one post. The suffix can't tell, as spreadsheets save tables as .txt."""
    return may_be_plain(path, layout) and not has_columns(head)


def may_be_plain(path: Path, layout: Layout) -> bool:
    named = isinstance(layout, Columns) and (layout.label or layout.text not in (None, 1, "text"))
    return path.suffix.lower() in SUFFIXES and not (named or layout.quoted)


def plain_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    notes.append(f"{path.name}: each line was read as one post. For a table, state its `separator`.")
    yield 0, ["text" if layout.header is None else ""]
    for number, line in _lines(path, layout, notes):
        yield number, [line]


def fasttext_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    if not (isinstance(layout, Columns) and layout.states("label_separator")):
        _check_spaces(list(islice(_lines(path, layout, []), HEAD)), path.name)
    yield 0, ["label", "text"]
    for number, line in _lines(path, layout, notes):
        labels = LABEL.findall(line)
        yield number, [as_text(labels) if len(labels) > 1 else "".join(labels), LABEL.sub("", line).strip()]


def _check_spaces(head: list[tuple[int, str]], file: str) -> None:
    """Refuse labels that run on into their posts, as in `__label__good,the`. A list of labels doesn't."""
    parts = {n: re.split("[,;|]", label) for n, line in head for label in LABEL.findall(line)[-1:]}
    firsts = {each[0] for each in parts.values()}
    if len(joined := [n for n, each in parts.items() if each[-1] not in firsts]) > len(head) / 2:
        raise UserError(
            f"{file}, line {joined[0]} has no space after its label: {dict(head)[joined[0]]:.60}\n"
            "In fastText's format a label ends at a space, so put one before each post. If the mark is part "
            "of the labels, state `label_separator: null`."
        )


def _lines(path: Path, layout: Layout, notes: list[str]) -> Iterator[tuple[int, str]]:
    with open_text(path, layout.encoding, notes) as file:
        yield from ((number, line.removesuffix("\n")) for number, line in enumerate(file, 1) if line.strip())

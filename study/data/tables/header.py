"""Finding the table in a grid of cells, as a person would: below its title, between empty columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from study.core.errors import UserError
from study.data.names import FAMILIAR_NAMES, LABEL_NAMES, TEXT_NAMES, counted, fold, listed
from study.data.tables.cells import Row, is_empty

HEAD = 200  # rows that show the table's shape
DEEPEST_HEADER = 20
LONGEST_NAME = 200


def table_rows(
    rows: Iterator[Row], file: str, header: bool | None, sheet: bool, notes: list[str]
) -> Iterator[Row]:
    """The header, then each row below it, all equally wide. In a `sheet`, no cell can shift sideways."""
    head = list(islice(rows, HEAD))
    if not head:
        return
    names: list[str] = []
    if header is not False:
        at = _header_position([cells for _, cells in head])
        (number, names), head = head[at], head[at + 1 :]
        if header is None and _is_data(names, [cells for _, cells in head]):
            raise UserError(
                f"{file}, row {number} looks like data, not like column names: {listed(names)}\n"
                "Add a header row, or state `header: false`. If it is the header, state `header: true`."
            )
        if at:
            notes.append(f"{file}: row {number} is the header; left out {counted(at, 'row')} above it.")
    body = [cells for _, cells in head]
    if not sheet and _lacks_index_name(names, body):
        names = ["", *names]
    width = max(map(len, [names, *body])) if sheet else _width(names, body)
    used = [place for cells in (names, *body) for place in _filled(cells[:width])] or [0]
    start, stop = min(used) if names else 0, max(used) + 1 if names else width
    yield 0, _padded(names, stop)[start:stop]
    for number, cells in chain(head, rows):
        if len(cells) > width or not is_empty(cells[:start] + cells[stop:]):
            raise UserError(_too_wide(f"{file}, row {number}", stop - start, sheet))
        if cells == ["```"] and width > 1:  # the end of a table that was pasted from Markdown
            continue
        if cells == names and width > 1:
            _once(notes, f"{file}: left out each repeat of the header.")
            continue
        if len(cells) < stop and not sheet:
            _once(
                notes, f"{file}: some rows are short of cells, which were read as empty", f" (row {number})."
            )
        yield number, _padded(cells, stop)[start:stop]


def _header_position(head: list[list[str]]) -> int:
    """The first row with two kinds of familiar name, else the first that names every column in use."""
    for position, cells in enumerate(head[:DEEPEST_HEADER]):
        if sum(not kind.isdisjoint(map(fold, cells)) for kind in (TEXT_NAMES, LABEL_NAMES, {"id"})) > 1:
            return position
    uses = Counter(place for cells in head for place in _filled(cells))
    regular = sorted(place for place, count in uses.items() if count > len(head) / 2)
    for position, cells in enumerate(head[:DEEPEST_HEADER]):
        filled = set(_filled(cells))
        if filled.issuperset(regular[1:] or regular):  # the first may be an index, which has no name
            return position
        if len(filled) > 1 and FAMILIAR_NAMES.intersection(map(fold, cells)):
            return position
    return 0


def _is_data(names: list[str], body: list[list[str]]) -> bool:
    if FAMILIAR_NAMES.intersection(map(fold, names)):
        return False
    repeated = any(
        cells != names and cells[place : place + 1] == [names[place]]
        for cells in body
        for place in _filled(names)
    )
    sentence = any(len(name.split()) > 3 and name.rstrip().endswith((".", "!")) for name in names)
    return repeated or sentence or any(len(name) > LONGEST_NAME or name.strip().isdigit() for name in names)


def _lacks_index_name(names: list[str], body: list[list[str]]) -> bool:
    """R writes each row's number before it, and no cell for that in the header."""
    numbered = all(len(cells) == len(names) + 1 and cells[0] == str(n) for n, cells in enumerate(body, 1))
    return (
        numbered and len(body) > 1 and bool(names) and fold(names[0]) != "id" and not is_empty(body[0][-1:])
    )


def _width(names: list[str], body: list[list[str]]) -> int:
    """The header's, unless the rows all end with a separator that it lacks."""
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    return (
        max(len(names), usual)
        if all(is_empty(cells[len(names) :]) for cells in body) or not names
        else len(names)
    )


def _too_wide(place: str, columns: int, sheet: bool) -> str:
    problem = f"{place} has cells outside the table's {counted(columns, 'column')}."
    if sheet:
        return f"{problem} Give their column a name in the header, or clear them."
    return f"{problem}\nWrap a post that holds the separator in quotes, or state the right `separator`."


def _filled(cells: list[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if cell.strip()]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _once(notes: list[str], note: str, detail: str = "") -> None:
    if not any(known.startswith(note) for known in notes):
        notes.append(note + detail)

"""Finding the table in a grid of cells, as a person would: below its title, between empty columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.names import MOST_LISTED, join_names, pluralize
from study.data.notes import WarningNote
from study.data.tables.cells import Row, filled_places, is_empty
from study.data.tables.header import check_header, header_position, repeats_header

HEAD = 200  # rows that show the table's shape


def table_rows(
    rows: Iterator[Row], file: str, header: bool | None, sheet: bool, notes: list[str]
) -> Iterator[Row]:
    """Yield the header, then each row below it. In a `sheet`, no cell can shift sideways.

    A row is wider than the header only where it fills a column without a name.
    """
    head = list(islice(rows, HEAD))
    if not head:
        return
    fenced = "".join(head[0][1]).startswith("```")  # as a table that was pasted from Markdown is
    names: list[str] = []
    if header is not False:
        at = header_position(head, file, notes)
        (number, names), head = head[at], head[at + 1 :]
        if header is None:
            check_header(names, [cells for _, cells in head], f"{file}, row {number}", notes)
        if at:
            notes.append(f"{file}: row {number} is the header; left out {pluralize(at, 'row')} above it.")
    body = [cells for _, cells in head]
    if not sheet and _lacks_index_name(names, body):
        names = ["", *names]
    width = max(map(len, [names, *body])) if sheet else _width(names, body)
    used = [place for cells in (names, *body) for place in filled_places(cells[:width])] or [0]
    start, stop = min(used) if names else 0, max(used) + 1 if names else width
    named = max(filled_places(names), default=stop - 1) + 1
    spills, spilled = 0, []
    yield 0, _pad(names, stop)[start:stop]
    for number, cells in chain(head, rows):
        shifted = not sheet and (len(cells) > width or not is_empty(cells[len(names) or width :]))
        if shifted or not is_empty(cells[:start]):
            raise UserError(_too_wide(f"{file}, row {number}", stop - start, sheet))
        if cells == ["```"] and (fenced or width > 1):
            continue
        if width > 1 and (cells == names or (header is None and repeats_header(cells, names, file, number))):
            _note_once(notes, f"{file}: left out each repeat of the header.")
            continue
        if len(cells) < named and not sheet:
            _note_once(
                notes, f"{file}: some rows are short of cells, which were read as empty", f" (row {number})."
            )
        if not is_empty(cells[named:]):
            stop = max(stop, filled_places(cells)[-1] + 1)
            spills += 1
            spilled += [str(number)] if spills <= MOST_LISTED else []
        yield number, _pad(cells, stop)[start:stop]
    if spills:
        more = ", ..." if spills > MOST_LISTED else ""
        notes.append(
            WarningNote(
                f"{file}: the columns without a name have cells in {pluralize(spills, 'row')} "
                f"({join_names(spilled)}{more}). A post that spilled into them is "
                "cut short: wrap it in quotes, or join its cells."
            )
        )


def _lacks_index_name(names: list[str], body: list[list[str]]) -> bool:
    """Return whether each row starts with its number and the header has no cell for that, as R writes."""
    is_numbered = all(len(cells) == len(names) + 1 and cells[0] == str(n) for n, cells in enumerate(body, 1))
    has_no_id = bool(names) and casefold(names[0]) != "id"
    return is_numbered and len(body) > 1 and has_no_id and not is_empty(body[0][-1:])


def _width(names: list[str], body: list[list[str]]) -> int:
    """Return the header's width, unless the rows all end with a separator that it lacks."""
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    extra_is_empty = all(is_empty(cells[len(names) :]) for cells in body)
    return max(len(names), usual) if extra_is_empty or not names else len(names)


def _too_wide(place: str, columns: int, sheet: bool) -> str:
    problem = f"{place} has cells outside the table's {pluralize(columns, 'column')}."
    if sheet:
        return f"{problem} Give their column a name in the header, or clear them."
    return f"{problem}\nWrap a post that holds the separator in quotes, or state the right `separator`."


def _pad(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _note_once(notes: list[str], note: str, detail: str = "") -> None:
    if not any(known.startswith(note) for known in notes):
        notes.append(note + detail)

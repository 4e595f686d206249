"""Which row of a grid is its header."""

import re
from collections import Counter

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.names import FAMILIAR_NAMES, LABEL_NAMES, TEXT_NAMES, join_names, words_in
from study.data.notes import WarningNote
from study.data.tables.cells import Row, filled_places

DEEPEST_HEADER = 20
LONGEST_TITLE = 3  # rows
LONGEST_NAME = 200
FEWEST_POSTS = 20  # that show what a column's cells are like
SURE_NAMES = frozenset({"id", "text", "label"})  # the other familiar names are likely enough as cells
NAME = re.compile(r"\s*[^\W\d][^:]*")  # unlike "Exported:", "# Source" and a date
DETAIL = re.compile(r".*:\s*$|[\d\W]{3}[\d\W]*$|\d{4}-")  # of an export, as "Exported:" and a date are


def header_position(head: list[Row], file: str, notes: list[str]) -> int:
    """Find the first row that names every column in use, unless it is export details above familiar names."""
    grid = [cells for _, cells in head]
    if all(len(filled_places(cells)) < 2 for cells in grid) and (position := _lone_header(head)):
        return position
    first = _first_full(grid)
    for position, (number, cells) in enumerate(head[:DEEPEST_HEADER]):
        if not _names_columns(cells):
            continue
        if position <= first or not _is_within_table(head[first : position + 1], grid[position + 1 :]):
            return position
        notes.append(
            WarningNote(
                f"{file}: row {number} looks like a header, but was read as data: {join_names(cells)}."
            )
        )
    return first


def check_header(names: list[str], body: list[list[str]], place: str, notes: list[str]) -> None:
    if any(map(_is_familiar, names)):
        return
    if _is_data(names, body):
        raise UserError(
            f"{place} looks like data, not like column names: {join_names(names)}\n"
            "Add a header row, or state `header: false`. If it is the header, state `header: true`."
        )
    if len(filled_places(names)) == 1 or any(len(name.split()) > 2 for name in names):
        notes.append(
            WarningNote(
                f"{place} was read as the header: {join_names(names)}. For a post, state `header: false`."
            )
        )


def repeats_header(cells: list[str], names: list[str], file: str, number: int) -> bool:
    """Return whether a row repeats the header. Refuse a different one, whose columns may be reordered."""
    if SURE_NAMES.isdisjoint(cell.strip().lower() for cell in cells) or not _names_columns(cells):
        return False
    if list(map(casefold, cells)) == list(map(casefold, names)):
        return True
    raise UserError(
        f"{file}, row {number} looks like a second header: {join_names(cells)}. The first is: "
        f"{join_names(names)}.\n"
        "Delete that row if the columns below it are in the same order, or else save the two tables as two "
        "files. If the row is a post, state `header: true`."
    )


def _names_columns(cells: list[str]) -> bool:
    return sum(not kind.isdisjoint(map(casefold, cells)) for kind in (TEXT_NAMES, LABEL_NAMES, {"id"})) >= 2


def _lone_header(head: list[Row]) -> int:
    """Find a one-column table's header: a familiar name that a blank row or comments part from a title."""
    lines = ["".join(cells) for _, cells in head[:DEEPEST_HEADER]]
    at = next((position for position, line in enumerate(lines) if casefold(line) in TEXT_NAMES), 0)
    gap = not lines[at - 1] or head[at][0] - head[at - 1][0] > 1
    return at if (gap and at <= LONGEST_TITLE) or not any(map(NAME.fullmatch, lines[:at])) else 0


def _first_full(head: list[list[str]]) -> int:
    uses = Counter(place for cells in head for place in filled_places(cells))
    regular = sorted(place for place, count in uses.items() if count > len(head) / 2)
    for position, cells in enumerate(head[:DEEPEST_HEADER]):
        filled = set(filled_places(cells))
        if filled.issuperset(regular[1:] or regular):  # the first may be an index, which has no name
            return position
        if len(filled) > 1 and FAMILIAR_NAMES.intersection(map(casefold, cells)):
            return position
    return 0


def _is_within_table(rows: list[Row], below: list[list[str]]) -> bool:
    """Return whether the last row belongs to a table whose header is the first."""
    (top, names), (bottom, last) = rows[0], rows[-1]
    if sum(_recurs(cells, below) for _, cells in rows[1:]) > (len(rows) - 1) / 2:
        return True
    unbroken = bottom - top < len(rows) and all(len(filled_places(cells)) > 1 for _, cells in rows)
    plain = len(names) == len(last) and all(NAME.fullmatch(names[place]) for place in filled_places(names))
    if plain and any(len(filled_places(cells)) > 1 and _resembles(cells, below) for _, cells in rows[1:-1]):
        return True
    are_alike = len({name.strip()[:1].isupper() for name in names}) == 1  # unlike a key and its value
    has_post = are_alike and any(not any(map(DETAIL.match, cells)) for _, cells in rows[1:-1])
    return unbroken and plain and (has_post or SURE_NAMES.isdisjoint(map(casefold, last)))


def _resembles(row: list[str], body: list[list[str]]) -> bool:
    """Return whether the row has a label, an id or a post like the body's, which export details have not."""

    def form(cell: str) -> str:
        if len(cell.split()) > 2 or re.search(r"[^\x00-\u024f]{4}", cell):
            return "post"
        return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", cell)) if re.search(r"\d", cell) else cell

    forms = list(map(form, row))
    same_width = [list(map(form, cells)) for cells in body if len(cells) == len(row)]
    return any(cells[place] == forms[place] for cells in same_width for place in filled_places(row))


def _is_familiar(name: str) -> bool:
    """Return whether it is a usual column name, or one like `comments` or `tweet_text`, which no post is."""
    words = {word.removesuffix("s") for word in words_in(name)} if re.fullmatch(r"\s*\w+\s*", name) else set()
    return casefold(name) in FAMILIAR_NAMES or not words.isdisjoint(TEXT_NAMES)


def _heads_posts(names: list[str], body: list[list[str]]) -> bool:
    """Return whether one word stands above a column that has nothing but longer posts."""
    return len(body) >= FEWEST_POSTS and any(
        re.fullmatch(r"[^\W\d]{1,20}", name.strip())
        and all(len("".join(cells[place : place + 1]).split()) > 2 for cells in body)
        for place, name in enumerate(names)
    )


def _is_data(names: list[str], body: list[list[str]]) -> bool:
    sentence = any(len(name.split()) > 3 and name.rstrip().endswith((".", "!")) for name in names)
    numbers = {place: name.strip() for place, name in enumerate(names) if name.strip().isdigit()}
    counts_on = any(  # as an id does, and not a year that names a column
        cell.strip().isdigit() and abs(len(cell.strip()) - len(number)) < 2
        for place, number in numbers.items()
        for cells in body or [names]
        for cell in cells[place : place + 1]
    )
    is_post = len(names) == 1 and len(names[0].split()) > 3
    labelled = _recurs(names, body) and not _heads_posts(names, body)  # a column may be named after a class
    return labelled or sentence or is_post or counts_on or any(len(name) > LONGEST_NAME for name in names)


def _recurs(row: list[str], body: list[list[str]]) -> bool:
    """Return whether one of the row's cells occurs again in its column, as a label does."""
    return any(
        cells != row and cells[place : place + 1] == [row[place]]
        for cells in body
        for place in filled_places(row)
    )

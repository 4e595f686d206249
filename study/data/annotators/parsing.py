"""Parsing annotators' votes from a table of any shape into one row for each vote.

Their labels are mapped and respelt like any others. `votes.aggregate_votes` then groups the rows by post.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.annotations import parse_cells, read_labels
from study.data.annotators.amounts import counts_or_shares, read_amounts
from study.data.annotators.votes import BY, COUNT
from study.data.labels.cells import set_cell
from study.data.labels.mapping import map_labels
from study.data.limits import FEWEST_ROWS, MOSTLY
from study.data.names import are_raters, is_annotator, join_quoted
from study.data.notes import WarningNote
from study.data.settings import Columns
from study.data.tables.cells import as_text

MARKS = ",;|"  # between the votes in a cell
MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "-"})  # as R and spreadsheets write a missing vote
SHARE = r"0?[.,]\d+|[01](?:[.,]0+)?|\d(?:[.,]\d+)?[eE]-\d+|\d+(?:[.,]\d+)? ?%"
FRACTION = r"\.0*[1-9]|,\d\d|%"
COLUMNS = ["row", BY, "label", COUNT]


def votes_in_columns(
    table: pd.DataFrame, columns: Sequence[str], stated: Columns, file: str, notes: list[str]
) -> pd.DataFrame:
    """Read votes from a column for each annotator. A blank is no vote, unless the task names its class."""
    cells = table[list(columns)]
    missing = _missing_markers(cells.to_numpy().ravel().tolist(), stated, file, notes)
    votes = []
    for name in columns:
        given = table[table[name].str.strip().ne("") & ~table[name].isin(missing)]
        labels = read_labels(given, name, file, notes, stated.label_separator)
        if stated.blank_label:
            labels = labels.reindex(table.index[~table[name].isin(missing)], fill_value="")
        votes += [(row, name, label, 1) for row, label in labels.items()]
    return _to_frame(votes, table.index)


def votes_in_counts(table: pd.DataFrame, columns: Sequence[str], file: str) -> pd.DataFrame:
    """Read votes from a column of counts for each class. A last row of totals is left out."""
    amounts = read_amounts(table[list(columns)], file).fillna(0)
    if len(amounts) > FEWEST_ROWS and np.allclose(amounts[:-1].sum(), amounts.iloc[-1], rtol=0.01):
        amounts = amounts[:-1]
    return _to_frame(list(_votes_from_amounts(amounts, file)), table.index)


def votes_in_cells(cells: pd.Series, stated: Columns, file: str, notes: list[str]) -> pd.DataFrame:
    """Read votes from one column, whose cells have a post's votes, their counts, or the share of ones."""
    if are_shares(cells):
        return _votes_in_shares(cells, _missing_markers(cells.tolist(), stated, file, notes), file)
    values = parse_cells(cells.unique())
    by_annotator = _are_keyed_by_annotator([value for value in values.values() if isinstance(value, dict)])
    plain = [cell for cell, value in values.items() if value is None]
    mark = max(MARKS, key=lambda mark: sum(mark in cell for cell in plain))
    values |= {cell: cell.split(mark) for cell in plain}
    by_position = any(isinstance(value, list) and any(map(_is_fraction, value)) for value in values.values())
    votes, counts = [], {}
    for row, cell in cells.items():
        value = values[cell]
        value = dict(enumerate(value)) if by_position and isinstance(value, list) else value
        is_counted = isinstance(value, dict) and all(
            isinstance(n, int | float | None) for n in value.values()
        )
        if isinstance(value, dict) and is_counted and not by_annotator:
            counts[row] = {as_text(name): as_text(amount) for name, amount in value.items()}
            continue
        try:
            votes += [(row, by, label, 1) for by, label in _votes_in(value)]
        except ValueError:
            raise UserError(
                f"{file}, row {row} has something else in place of votes: {cell:.80}\n"
                'Write them as ["ok", "rude", "ok"], as ok,rude,ok or as {"ok": 2, "rude": 1}.'
            ) from None
    missing = _missing_markers([label for _, _, label, _ in votes], stated, file, notes)
    kept: list[tuple[int, str, str, float]] = [v for v in votes if v[2].strip() and v[2] not in missing]
    if any(counts.values()):
        amounts = pd.DataFrame(list(counts.values()), list(counts), dtype=str).fillna("")
        kept += _votes_from_amounts(read_amounts(amounts, file), file)
    return _to_frame(kept, cells.index)


def are_shares(cells: pd.Series) -> bool:
    """Return whether the cells are mostly numbers from 0 to 1, with fractions that can't be two votes."""
    distinct = cells.drop_duplicates().str.normalize("NFKC").str.strip()
    numbers = distinct[~distinct.map(casefold).isin([*MISSING, ""])]
    return bool(numbers.str.fullmatch(SHARE).mean() > MOSTLY and numbers.str.contains(FRACTION).any())


def _votes_in_shares(cells: pd.Series, missing: set[str], file: str) -> pd.DataFrame:
    """Read the share of raters who said yes as votes for the classes 1 and 0."""
    ones = read_amounts(cells[~cells.isin(missing)].to_frame(), file, ".").iloc[:, 0].dropna()
    if len(odd := cells[ones.index[ones > 1]]):
        raise UserError(f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}", but a share is from 0 to 1.')
    return _to_frame(list(_votes_from_amounts(pd.DataFrame({"0": 1 - ones, "1": ones}), file)), cells.index)


def _are_keyed_by_annotator(cells: list[dict[object, object]]) -> bool:
    """Return whether cells such as {"ann": 1, "bo": 1} are votes. As counts, nobody would ever agree."""
    if not all(vote in (0, 1, None) for cell in cells for vote in cell.values()):
        return are_raters(str(key) for cell in cells for key in cell)
    return any(list(cell.values()).count(1) > 1 for cell in cells)


def _votes_in(value: object) -> Iterator[tuple[str, str]]:
    """Yield each vote in a parsed cell as its annotator, or a blank, and its label."""
    match value:
        case {"choices": list()}:
            yield "", _label(value)
        case dict():
            yield from ((as_text(by), _label(vote)) for by, vote in value.items())
        case list():
            for vote in value:
                fields = vote if isinstance(vote, dict) else {}
                names = [fields[key] for key in fields if is_annotator(str(key))]
                yield as_text(names[0]) if names else "", _label(vote)


def _label(vote: object) -> str:
    match vote:
        case {"choices": chosen} | {"label": chosen}:
            return _label(chosen)
        case list() if not any(isinstance(each, list | dict) for each in vote):
            return set_cell(map(as_text, vote))
        case list() | dict() | tuple():
            raise ValueError
    return as_text(vote).strip()


def _is_fraction(value: object) -> bool:
    return isinstance(value, float) and value % 1 > 0


def _missing_markers(labels: list[str], stated: Columns, file: str, notes: list[str]) -> set[str]:
    missing = {label for label in set(labels) if casefold(label) in MISSING}
    if missing := missing - set(map_labels(missing, stated.label_map or {})):
        fix = f"`label_map: {min(missing)}={min(missing)}`"
        notes.append(
            WarningNote(f"{file}: read {join_quoted(sorted(missing))} as no vote. For a class, add {fix}.")
        )
    return missing


def _votes_from_amounts(amounts: pd.DataFrame, file: str) -> Iterator[tuple[int, str, str, float]]:
    for name, column in counts_or_shares(amounts, file).items():
        yield from ((row, "", name, count) for row, count in column[column > 0].items())


def _to_frame(votes: Sequence[tuple[int, str, str, float]], rows: pd.Index) -> pd.DataFrame:
    """Build the votes' table in row order. A row without votes gets a blank one, as if it were unlabelled."""
    blanks = [(row, "", "", 1) for row in rows.difference([vote[0] for vote in votes])]
    frame = pd.DataFrame([*votes, *blanks], columns=COLUMNS).set_index("row").rename_axis(None)
    return frame.sort_index(kind="stable").astype(str)

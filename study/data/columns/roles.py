"""Each column's role: as the user states it, or else by its contents first and its name second.

If those two leave it open, the command stops with an error that lists the choices.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data import names
from study.data.checks import likely_separator
from study.data.columns.contents import Contents, as_keys
from study.data.columns.questions import label_question, question
from study.data.exports.tools import counted_rows, describe, questions_in
from study.data.labels.cells import label_counts
from study.data.names import join_names, split_named, words_in
from study.data.picks import written_columns
from study.data.settings import COLUMN_KEYS, Columns
from study.data.tables.columns import find_column, places_of, require_column

SAMPLE = 5000  # rows
CLEAR_LEAD = 3  # times any other column's bulk
FEWEST_FLAGS = 3  # columns. Of two, one is as likely a fact about the post as a label


@dataclass(frozen=True)
class Roles:
    text: tuple[str, ...]  # one column, or a pair
    label: str | None
    labels: tuple[str, ...]  # a column of flags for each label, in place of `label`
    votes: tuple[str, ...]  # likewise one column of votes, or one for each annotator
    counts: tuple[str, ...]  # likewise a column of counts for each class
    annotator: str | None
    weight: str | None
    id: str | None
    group: str | None
    split: str | None
    date: str | None
    slices: tuple[str, ...]
    unused: tuple[str, ...]

    def by_role(self) -> dict[str, tuple[str, ...]]:
        """Return the columns of each role that has any."""
        found = vars(self) | {"label": self.label or self.labels, "labels": ()}
        return {role: tuple(map(str, places_of(columns))) for role, columns in found.items() if columns}


def roles_of(table: pd.DataFrame, file: str, stated: Columns, needs_label: bool = True) -> Roles:
    named = {
        key: tuple(require_column(table, place, key, file) for place in places_of(getattr(stated, key)))
        for key in COLUMN_KEYS
    }
    free = FreeColumns(table, file, [name for key in COLUMN_KEYS if key != "slices" for name in named[key]])
    one = {key: next(iter(named[key]), None) for key in COLUMN_KEYS}
    split = one["split"] if stated.states("split") else free.split()
    if split:
        test_names = [cell for cell in table[split].unique() if split_named(cell) == "test"]
        free.ignore_test_rows(table[split].isin(test_names))
    text = named["text"] or tuple(map(free.take, free.exported_text)) or (free.text(),)
    label, labels, votes, counts = one["label"], named["labels"], named["votes"], named["counts"]
    if label and questions_in(table[[label]]):
        votes, label = named["label"], None
    elif not stated.states_labels:
        votes = free.votes()
    annotator = one["annotator"] if stated.states("annotator") or votes else free.annotator(text)
    if needs_label and not (label or labels or votes or counts):
        label, labels = free.label(named["slices"])
    if label in text:
        raise UserError(f'{file}: `text` and `label` both name "{label}". Change one.')
    ids = one["id"] or (annotator and free.post_id(text)) or free.id(text, label)
    group = one["group"] if stated.states("group") else free.group()
    unused = tuple(name for name in free.columns if name not in named["slices"])
    weight, date, slices = one["weight"], one["date"], named["slices"]
    return Roles(
        text, label, labels, votes, counts, annotator, weight, ids, group, split, date, slices, unused
    )


class FreeColumns:
    """The columns that have no role yet. Each method finds the column for one role, and removes it."""

    def __init__(self, table: pd.DataFrame, file: str, taken: Collection[str] = ()) -> None:
        self.table, self.file = table, file
        rows = table.sample(min(len(table), SAMPLE), random_state=0)  # it may be sorted by its labels
        self.columns = {name: Contents(rows[name]) for name in table if name not in taken}
        self.export = describe(table)
        self.exported_text = [name for name in self.export.text if name not in taken]

    def ignore_test_rows(self, is_test: pd.Series) -> None:
        """Ignore the test rows, whose labels may decide nothing, not even which column holds the labels."""
        if not is_test.all():
            self.columns = {name: Contents(each.cells[~is_test]) for name, each in self.columns.items()}

    def split(self) -> str | None:
        found = [
            name
            for name, cells in self.columns.items()
            if (cells.has_splits and casefold(name) != "label")
            or (casefold(name) == "split" and cells.has_classes)
        ]
        return self._take_only("split", found, "`split: null`") if found else None

    def text(self) -> str:
        plain = {name: cells for name, cells in self.columns.items() if not cells.is_nested}
        found = [
            name
            for name, cells in plain.items()
            if cells.is_prose or (casefold(name) == "text" and not cells.has_classes)
        ]
        found = [name for name in found if not names.CONTEXT_WORDS & {*words_in(name)}] or found
        if not found and len(self.columns) == 1:
            found = [name for name, cells in plain.items() if not cells.has_classes]
        found = found or [name for name in plain if casefold(name) in names.TEXT_NAMES]
        if not found and (nested := [name for name in self.columns if name not in plain]):
            raise UserError(
                f"{self.file} has no column of plain text, and these hold nested JSON: "
                f"{join_names(nested)}.\n"
                f"In a JSON file, name the post's key with a dot, as in `text: {nested[0]}.KEY`."
            )
        return self._take_only("text", self._likeliest_texts(found))

    def _likeliest_texts(self, found: list[str]) -> list[str]:
        """Narrow the text columns by bulk and name. Only a clear name wins against a far bulkier column."""
        most = max((self.columns[name].bulk for name in found), default=0)
        leaders = [name for name in found if self.columns[name].bulk * CLEAR_LEAD >= most]
        varied = [name for name in found if name in leaders or not self.columns[name].has_classes]
        if exact := [name for name in varied if casefold(name) == "text"]:
            return exact
        sound = [name for name in varied if name in leaders or self.columns[name].has_sentences]
        familiar = [name for name in varied if casefold(name) in names.TEXT_NAMES]
        named = familiar or [name for name in sound if names.TEXT_NAMES & {*words_in(name)}]
        if leading := [name for name in named if name in leaders]:
            return leading
        return named if familiar and set(named) <= set(sound) else [*leaders, *named]

    def label(self, slices: Collection[str] = ()) -> tuple[str | None, tuple[str, ...]]:
        """Take one column of labels, or else a column of flags for each."""
        possible = {
            name: self.columns[name]
            for name in self.export.questions or self.table.columns.drop(written_columns(self.table))
            if name in self.columns
            if not (self.columns[name].has_dates or names.is_group(name) or names.is_id(name))
        }
        if exact := [
            name for name in possible if casefold(name) == "label" or (name,) == self.export.questions
        ]:
            return self._take_only("label", exact), ()
        found = [
            name
            for name, cells in possible.items()
            if name not in slices
            if cells.has_classes
            or cells.has_flags
            or cells.has_scores
            or (casefold(name) in names.LABEL_NAMES and len(cells.filled))
            or (name in names.CHOICE_NAMES and cells.has_lists)
        ]
        if not found and len(self.columns) == 1:
            found = list(possible)  # the checks on labels will say what is wrong with it
        named = [name for name in found if names.is_label(name)]
        named = [name for name in named if {*words_in(name)} == {"label", "gold"}] or named
        if len(named) == 1 and not any(self._is_fuller(name, named[0]) for name in found):
            return self._take_only("label", named), ()
        flags = [name for name in found if self.columns[name].has_flags]
        are_labels = flags == found and not any(map(names.is_detail, flags)) and not names.are_raters(flags)
        if are_labels and len(flags) >= FEWEST_FLAGS:
            return None, tuple(map(self.take, flags))
        if len(found) == 1 and (named or not self.columns[found[0]].filled.str.startswith("{").all()):
            return self.take(found[0]), ()
        choices = {name: self.columns[name] for name in sorted(found, key=lambda name: name not in named)}
        raise label_question(self.table, self.file, choices)

    def _is_fuller(self, name: str, other: str) -> bool:
        """Return whether `name` gives `other`'s classes to more rows, as a first pass does beside a check."""
        ours, theirs = self.columns[name], self.columns[other]
        return len(ours.filled) > len(theirs.filled) and theirs.values <= ours.values and not ours.has_flags

    def id(self, text: Collection[str], label: str | None) -> str | None:
        """Take a column such as `id` or `comment_id` that tells every post apart."""
        rows = counted_rows(self.table, label)[0]
        has_post = rows[list(text)].apply(lambda cells: cells.str.strip().ne("")).any(axis=1)
        for name in sorted(filter(names.is_id, self.columns), key=lambda name: casefold(name) != "id"):
            ids = rows[name][has_post].str.strip()
            if ids.is_unique and ids.ne("").all():
                return self.take(name)
        return None

    def votes(self) -> tuple[str, ...]:
        found = list(questions_in(self.table[list(self.columns)]))
        return (self._take_only("votes", found),) if found else ()

    def annotator(self, text: Collection[str]) -> str | None:
        """Take a column named like an annotator, if an id has several or, without ids, most texts do."""
        if self.export.annotator in self.columns:
            return self.take(str(self.export.annotator))
        for name in filter(names.is_annotator, self.columns):
            posts = self.table[self._post_ids(text)[:1] or list(text)]
            voters = self.table[name].groupby([posts[column] for column in posts]).transform("nunique")
            if voters.gt(1).mean() > (0 if self._post_ids(text) else 0.5):
                return self.take(name)
        return None

    def post_id(self, text: Collection[str]) -> str | None:
        return next(map(self.take, self._post_ids(text)), None)

    def _post_ids(self, text: Collection[str]) -> list[str]:
        """Return the id columns whose values recur with the same text, as when each vote has a row."""
        found = [name for name in self.columns if names.is_id(name) and not names.is_annotator(name)]
        return [
            name
            for name in sorted(found, key=lambda name: casefold(name) != "id")
            if not names.is_group(name) and not self.table[name].is_unique
            if self.table[name].str.strip().ne("").all()
            if self.table[[name, *text]].apply(as_keys).drop_duplicates()[name].is_unique
        ]

    def group(self) -> str | None:
        """Take a column of threads or authors that recur. Of two, take the one that the other nests in."""
        named = [name for name in self.columns if names.is_group(name) and not self.columns[name].has_flags]
        values = {name: self.table[name].str.strip() for name in named}
        found = [
            name for name, cells in values.items() if 1 < cells[cells.ne("")].nunique() < cells.ne("").sum()
        ]

        def holds(outer: str, inner: str) -> bool:
            return bool(values[outer].groupby(values[inner].replace("", None)).nunique().max() == 1)

        widest = [outer for outer in found if all(holds(outer, inner) for inner in found)]
        return self._take_only("group", widest[:1] or found, "`group: null`") if found else None

    def _take_only(self, key: str, found: list[str], *other_choices: str) -> str:
        if len(found) != 1:
            raise question(self.table, self.file, key, found, *other_choices)
        return self.take(found[0])

    def take(self, name: str) -> str:
        del self.columns[name]
        return name


def label_keys(table: pd.DataFrame, file: str, stated: Columns, taken: Collection[str]) -> dict[str, Any]:
    """Infer the keys that say where a table's labels are and what separates them. Stated ones stand."""
    if stated.labels or stated.votes or stated.counts:
        return {}
    if stated.label:
        label: str | None = require_column(table, stated.label, "label", file)
    elif votes := FreeColumns(table, file, taken).votes():
        return {"label": votes[0]}
    else:
        label, flags = FreeColumns(table, file, taken).label()
        if flags:
            return {"labels": flags}
    cells = table[label].str.strip()
    has_literals = any(cell[:1] in "[({" for cell in cells.unique() if cell)
    is_open = not stated.states("label_separator") and not has_literals
    separator = is_open and likely_separator(label_counts(cells))
    return {"label": label} | ({"label_separator": separator} if separator else {})


def familiar_label(table: pd.DataFrame, others: Collection[str]) -> str | None:
    """Find the label column by its name alone. The table may have no labels, so contents prove nothing."""
    found = [name for name in table if casefold(name) in names.LABEL_NAMES and name not in others]
    return find_column(table[found], "label") or (found[0] if len(found) == 1 else None)

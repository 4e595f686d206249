"""A user's own tables, with their columns renamed for what they hold."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.data.annotations import read_labels
from study.data.label_columns import read_flags
from study.data.label_map import LabelMap, mapped
from study.data.label_sets import renamed, tally
from study.data.names import LABEL_NAMES, fold, listed
from study.data.posts import ALONE, places_of, posts_in, unused_context
from study.data.settings import Part, Source
from study.data.tables.columns import find_column, find_ids, infer_label, infer_text, require_column
from study.data.tables.table import read_table
from study.data.task import OWN_ID, SLICE
from study.text.pairs import JOINT

FIRST, FLAG = "first", "flag:"  # the roles of a pair's first column, and of each column in `labels`


class OwnTables:
    """Reads a task's tables in turn. The first shows which columns to expect in the others."""

    def __init__(self, source: Source, notes: list[str]) -> None:
        self._source = source
        self._notes = notes
        self._first: dict[str, str] = {}
        self.text_columns: tuple[str, ...] = ALONE  # as the first table names a pair's
        self.numbered = False  # whether any table's ids were made up, so that its file doesn't show them

    def read(self, path: Path, part: Part, split: str) -> pd.DataFrame:
        table = read_table(path, part.under(self._source))
        self._notes += table.attrs.pop("notes")
        if table.empty:
            raise UserError(f"{path.name} has a header but no rows. Export it again.")
        stated, columns = part.under(self._source), self._named(table, path.name, part, split)
        columns |= self._inferred(table, path.name, columns, split, bool(stated.labels))
        texts = [columns[role] for role in (FIRST, "text") if role in columns]
        if columns.get("label") in texts:
            raise UserError(f'{path.name}: `text` and `label` both name "{columns["label"]}". Change one.')
        self._check_texts(table, path.name, texts, columns.values())
        self._first = self._first or columns
        others = {role: name for role, name in columns.items() if role in ("id", "group") or SLICE in role}
        rows = pd.DataFrame({role: table[name].str.strip() for role, name in others.items()}, table.index)
        rows["text"] = posts_in(table, texts)
        if (labels := self._labels(table, path.name, columns, stated)) is not None:
            rows = rows.loc[labels.index].assign(label=labels)
        if "id" not in rows:
            posts = rows.index[has_text(rows)]
            rows["id"] = self._ids(table, posts, path.name, split)
            if name := find_ids(table.loc[posts], columns.values()):
                rows[OWN_ID] = table[name].str.strip()
        leading = [role for role in ("id", "text", "label") if role in rows]
        return rows[leading + [role for role in rows if role not in leading]]

    def _check_texts(self, table: pd.DataFrame, file: str, texts: list[str], taken: Collection[str]) -> None:
        if self._first:
            if len(texts) != len(self.text_columns):
                raise UserError(f"{file}: either every file has a pair in `text`, or none has. Change one.")
        elif len(texts) > 1:
            self.text_columns = tuple(texts)
            self._notes.append(
                f'Each post is a pair: "{texts[0]}", and then "{texts[1]}", which is cut last.'
            )
        elif context := unused_context(table, taken):
            pair = f"`text: [{context}, {texts[0]}]`"
            self._notes.append(f'{file}: the column "{context}" is not read. To read pairs, add {pair}.')

    def _labels(
        self, table: pd.DataFrame, file: str, columns: dict[str, str], stated: Part
    ) -> pd.Series | None:
        if flags := [name for role, name in columns.items() if role.startswith(FLAG)]:
            labels = read_flags(table, flags, file)
            if len(flags) < len(stated.labels):
                raise UserError(f"{file} has only some of the columns in `labels`. Give it all, or none.")
        elif "label" in columns:
            labels = read_labels(table, columns["label"], file, self._notes, stated.label_separator)
        else:
            return None
        return self._renamed(labels, stated.label_map, file) if stated.label_map else labels

    def _named(self, table: pd.DataFrame, file: str, part: Part, split: str) -> dict[str, str]:
        stated = part.under(self._source)
        keys = ("id", "text", "label", "labels", "group", "slices")
        columns: dict[str, str] = {}
        places = [(key, place) for key in keys for place in places_of(getattr(stated, key))]
        for key, place in places:
            dispensable = split == "test" if key.startswith("label") else key != "text" and bool(self._first)
            if dispensable and not getattr(part, key) and not find_column(table, place):
                self._notes.append(f'{file} has no column "{place}", which `{key}` names.')
                continue
            name = require_column(table, place, key, file)
            prefix = {"slices": SLICE, "labels": FLAG}.get(key)
            if key == "text" and key in columns:
                columns[FIRST] = columns[key]
            columns[f"{prefix}{place if isinstance(place, str) else name}" if prefix else key] = name
        return columns

    def _inferred(
        self, table: pd.DataFrame, file: str, named: dict[str, str], split: str, has_flags: bool
    ) -> dict[str, str]:
        columns: dict[str, str] = {}
        for role, infer in (("text", infer_text), ("label", infer_label)):
            if role in named or (role == "label" and has_flags):
                continue
            taken = {name for name in (named | columns).values() if fold(name) != role}
            free = table.drop(columns=list(taken))
            if role in self._first and (name := find_column(free, self._first[role])):
                columns[role] = name
            elif (role, split) != ("label", "test"):
                columns[role] = infer(table, file, taken)
            elif len(familiar := [name for name in free if fold(name) in LABEL_NAMES]) == 1:
                columns[role] = familiar[0]  # never by its cells: an unlabelled test file is normal
        if columns:
            choices = listed(f"`{role}: {name}`" for role, name in columns.items())
            self._notes.append(f"{file}: inferred {choices}.")
        return columns

    def _renamed(self, labels: pd.Series, label_map: LabelMap, file: str) -> pd.Series:
        if split := [label for label, classes in label_map.items() if len(classes) > 1]:
            merged = ",".join(f"{name}={split[0]}" for name in label_map[split[0]])
            raise UserError(
                f'A row that is labelled "{split[0]}" can train only one class. '
                f"To merge labels into it, write `label_map: {merged}`."
            )
        names = {label: classes[0] for label, classes in mapped(tally(labels), label_map).items()}
        changes = listed(f'"{old}" as "{new}"' for old, new in sorted(names.items()))
        self._notes.append(
            f"{file}: read {changes}." if names else f"{file} has no label that label_map names."
        )
        return renamed(labels, names)

    def _ids(self, table: pd.DataFrame, posts: pd.Index, file: str, split: str) -> pd.Series:
        if name := find_column(table, "id"):
            ids = table[name].str.strip()
            if ids.loc[posts].is_unique and ids.loc[posts].ne("").all():
                return ids
            self._notes.append(f'{file}: "{name}" has gaps or repeats, so the rows were numbered instead.')
        self.numbered = True
        return pd.Series([f"{split}-{n + 1}" for n in range(len(table))], table.index, dtype=str)


def has_text(rows: pd.DataFrame) -> pd.Series:
    return rows["text"].str.replace(JOINT, "").str.strip().ne("")

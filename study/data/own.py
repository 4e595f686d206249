"""A user's own tables, with their columns renamed for what they hold."""

from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.data.annotations import read_labels
from study.data.label_map import LabelMap, mapped
from study.data.names import LABEL_NAMES, fold, listed
from study.data.settings import Part, Source
from study.data.tables.columns import find_column, find_ids, infer_label, infer_text, require_column
from study.data.tables.table import read_table
from study.data.task import OWN_ID, SLICE


class OwnTables:
    """Reads a task's tables in turn. The first shows which columns to expect in the others."""

    def __init__(self, source: Source, notes: list[str]) -> None:
        self._source = source
        self._notes = notes
        self._first: dict[str, str] = {}

    def read(self, path: Path, part: Part, split: str) -> pd.DataFrame:
        table = read_table(path, part.under(self._source))
        self._notes += table.attrs.pop("notes")
        if table.empty:
            raise UserError(f"{path.name} has a header but no rows. Export it again.")
        columns = self._named(table, path.name, part, split)
        columns |= self._inferred(table, path.name, columns, split)
        if columns["text"] == columns.get("label"):
            raise UserError(f'{path.name}: `text` and `label` both name "{columns["text"]}". Change one.')
        self._first = self._first or columns
        rows = pd.DataFrame(
            {
                role: table[name] if role in ("text", "label") else table[name].str.strip()
                for role, name in columns.items()
            }
        )
        if "label" in rows:
            labels = read_labels(table, columns["label"], path.name, self._notes)
            if label_map := part.under(self._source).label_map:
                labels = self._renamed(labels, label_map, path.name)
            rows = rows.loc[labels.index].assign(label=labels)
        if "id" not in rows:
            posts = rows.index[has_text(rows)]
            rows["id"] = self._ids(table, posts, path.name, split)
            if name := find_ids(table.loc[posts], columns.values()):
                rows[OWN_ID] = table[name].str.strip()
        leading = [role for role in ("id", "text", "label") if role in rows]
        return rows[leading + [role for role in rows if role not in leading]]

    def _named(self, table: pd.DataFrame, file: str, part: Part, split: str) -> dict[str, str]:
        stated = part.under(self._source)
        places = [(key, getattr(stated, key)) for key in ("id", "text", "label", "group")]
        columns = {}
        for key, place in [*places, *(("slices", place) for place in stated.slices)]:
            if place is None:
                continue
            dispensable = split == "test" if key == "label" else key != "text" and bool(self._first)
            if dispensable and not getattr(part, key) and not find_column(table, place):
                self._notes.append(f'{file} has no column "{place}", which `{key}` names.')
                continue
            name = require_column(table, place, key, file)
            role = key if key != "slices" else f"{SLICE}{place if isinstance(place, str) else name}"
            columns[role] = name
        return columns

    def _inferred(self, table: pd.DataFrame, file: str, named: dict[str, str], split: str) -> dict[str, str]:
        columns: dict[str, str] = {}
        for role, infer in (("text", infer_text), ("label", infer_label)):
            if role in named:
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
        names = {label: classes[0] for label, classes in mapped(labels.unique(), label_map).items()}
        changes = listed(f'"{old}" as "{new}"' for old, new in sorted(names.items()))
        self._notes.append(
            f"{file}: read {changes}." if names else f"{file} has no label that label_map names."
        )
        return labels.map(lambda label: names.get(label, label))

    def _ids(self, table: pd.DataFrame, posts: pd.Index, file: str, split: str) -> pd.Series:
        if name := find_column(table, "id"):
            ids = table[name].str.strip()
            if ids.loc[posts].is_unique and ids.loc[posts].ne("").all():
                return ids
            self._notes.append(f'{file}: "{name}" has gaps or repeats, so the rows were numbered instead.')
        return pd.Series([f"{split}-{n + 1}" for n in range(len(table))], table.index, dtype=str)


def has_text(rows: pd.DataFrame) -> pd.Series:
    return rows["text"].str.strip().ne("")

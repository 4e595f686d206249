"""Reading each of a user's tables for `reading`, with its columns renamed after their roles."""

import json
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.annotations import has_row_of_zeros, read_labels
from study.data.annotators.amounts import read_weights
from study.data.annotators.parsing import votes_in_cells, votes_in_columns, votes_in_counts
from study.data.annotators.votes import BY, COUNT, POST, WEIGHT
from study.data.columns.contents import Contents, as_keys
from study.data.columns.dates import looks_like_dates, parse_dates
from study.data.columns.matching import expected_columns
from study.data.columns.posts import has_text, posts_in
from study.data.columns.roles import SAMPLE, Roles, roles_of
from study.data.exports.tools import answered_rows, describe, questions_in
from study.data.labels.cells import label_counts, rename_labels
from study.data.labels.flags import UNLABELLED, flag_columns, read_flags
from study.data.labels.mapping import LabelMap, map_labels
from study.data.names import CONTEXT_WORDS, join_names, pluralize, split_named, words_in
from study.data.picks import SUGGESTED, picked_by_columns, with_picked_column, written_columns
from study.data.settings import Part, Source
from study.data.splits.by_date import DATE
from study.data.tables.columns import find_column, place_to_type
from study.data.tables.table import read_table
from study.data.task import OWN_ID, SLICE

SPLIT = "split"  # the column of each row's split, until the rows are sorted by it
REVIEWED = "reviewed"  # the column that marks reviewed suspects, until they have replaced their old rows
SUGGESTION = re.compile(r"`(\w+: [^`]+)`")
FIRST_OF_PAIR = CONTEXT_WORDS | {"prompt", "premise", "question", "title"}


class UserTableReader:
    """Reads a task's tables in turn. The first shows which columns to expect in the others."""

    def __init__(self, source: Source, notes: list[str], tables: Mapping[Path, pd.DataFrame] = {}) -> None:
        self._source = source
        self._notes = notes
        self._tables = dict(tables)  # those that the caller has read already; each is used once
        self._numbers = count()
        self.roles: Roles | None = None  # in the first table
        self.has_generated_ids = False  # whether any table's ids are row numbers, which its file doesn't show
        self.multilabel = False  # whether any table has flags that only a set of labels can express
        self.doubts: list[UserError] = []  # what must be settled before the labels become a model's classes

    def read(self, path: Path, part: Part, split: str) -> pd.DataFrame:
        table = self._tables.pop(path) if path in self._tables else read_table(path, part.under(self._source))
        self._notes += table.attrs.pop("notes")
        if table.empty:
            raise UserError(f"{path.name} has a header but no rows. Export it again.")
        stated = expected_columns(table, path.name, part, self._source, self.roles, split, self._notes)
        roles = self._roles(table, path, stated, split)
        self._note_columns(table, path.name, roles)
        self.roles = self.roles or roles

        ids = self._ids(table, path.name, roles, bool(stated.id), split)
        rows = pd.DataFrame({"id": ids.pop("id"), "text": posts_in(table, roles.text)})
        is_withheld = split == "test" and roles.labels and table[list(roles.labels)].eq("-1").all(axis=None)
        if not is_withheld and (labels := self._labels(table, path.name, roles, stated)) is not None:
            rows = rows.loc[labels.index].assign(**{name: labels[name].array for name in labels})
        slices = {
            f"{SLICE}{place if isinstance(place, str) else name}": name
            for place, name in zip(stated.slices, roles.slices, strict=True)
        }
        others = {"group": roles.group} | slices
        rows = rows.assign(**{role: table[name].str.strip() for role, name in others.items() if name} | ids)
        rows = rows.assign(**self._dates(table, path.name, roles, stated, split))
        if (picked := pd.Series(picked_by_columns(table), table.index)).any():
            rows = with_picked_column(rows, picked.loc[rows.index].to_numpy())
        if split == "train" and _has_reviewed_suspects(table, roles):
            rows = rows.assign(**{REVIEWED: "yes"})
        if split == "train" and roles.label:
            self._doubt_minus_one(table, path.name, roles, stated)
        if roles.split:
            rows = rows.assign(**{SPLIT: _read_split_column(table, roles, path.name)})
        if roles.weight and split != "test":
            is_fitted = has_text(rows) & rows["label"].ne("") & (rows.get(SPLIT, split) != "test")
            weights = read_weights(table, roles.weight, path.name, rows.index[is_fitted])
            rows = rows.assign(**{WEIGHT: weights})
        if roles.annotator:
            return _with_vote_columns(rows, table, roles, path.name)
        if COUNT in rows:  # each of the table's rows is a post
            return rows.assign(**{POST: f"{next(self._numbers)}:" + rows.index.astype(str)})
        return rows

    def _roles(self, table: pd.DataFrame, path: Path, stated: Part, split: str) -> Roles:
        """Find the columns' roles. Advice on a later table is for it alone, as a task's key binds all."""
        try:
            return roles_of(table, path.name, stated, needs_label=split != "test")
        except UserError as error:
            if not self.roles or not SUGGESTION.search(str(error)):
                raise
            shown = json.dumps(str(path), ensure_ascii=False)
            advice = SUGGESTION.sub(lambda key: f"`{{path: {shown}, {key[1]}}}`", str(error))
            raise UserError(f"{advice}\nPut that where the task names this file.") from None

    def _dates(
        self, table: pd.DataFrame, file: str, roles: Roles, stated: Part, split: str
    ) -> dict[str, pd.Series]:
        """Return any dates as a slice. Only those that `date` names also decide the splits."""
        unnamed = () if stated.states("date") else roles.unused
        if not (name := roles.date or next((n for n in unnamed if looks_like_dates(table[n], n)), None)):
            return {}
        try:
            dates = parse_dates(table[name], name, file, stated.date_order)
        except UserError as error:
            if roles.date:
                raise
            self._notes.append(f"No score by period can be given. {' '.join(str(error).splitlines())}")
            return {}
        cells = dates.dt.strftime("%Y-%m-%d %H:%M:%S").fillna("")
        if not roles.date and split == "train":
            self._notes.append(
                f'{file} has dates in "{name}", so the report shows the score by period. To test on the '
                f"newest rows, add `date: {place_to_type(name, list(table))}`."
            )
        return {f"{SLICE}{name}": cells} | ({DATE: cells} if roles.date else {})

    def _doubt_minus_one(self, table: pd.DataFrame, file: str, roles: Roles, stated: Part) -> None:
        """Ask whether -1 is a class, if the rows that have it have it in other columns of flags too."""
        rows = table[_read_split_column(table, roles, file).eq("train")] if roles.split else table
        marked = rows[roles.label].isin(UNLABELLED)
        if not marked.any() or map_labels(UNLABELLED, stated.label_map or {}):
            return
        alike = [name for name in rows if rows[name].isin(UNLABELLED).equals(marked)]
        if len(flag_columns(rows[alike])) > 1:
            self.doubts.append(
                UserError(
                    f"{file} has -1 under {join_names(alike)} in {marked.sum():,} of its "
                    f"{pluralize(len(rows), 'row')}.\nIf nobody labelled those rows, "
                    "`label_map: -1=` leaves them out. If it is a class, state `label_map: -1=-1`."
                )
            )

    def _note_columns(self, table: pd.DataFrame, file: str, roles: Roles) -> None:
        """Note where a later table's columns differ from the first's, or whether the first has pairs."""
        if first := self.roles:
            if len(roles.text) != len(first.text):
                raise UserError(f"{file}: either every file has a pair in `text`, or none has. Change one.")
            if (roles.text, roles.label or first.label) != (first.text, first.label):
                label = f' and the label in "{roles.label}"' if roles.label else ""
                self._notes.append(f'{file}: the text is in "{join_names(roles.text)}"{label}.')
        elif len(roles.text) > 1:
            self._notes.append(
                f'Each post is a pair: "{roles.text[0]}", and then "{roles.text[1]}", which is cut last.'
            )
        else:
            named = [name for name in roles.unused if FIRST_OF_PAIR & {*words_in(name)}]
            for name in [name for name in named if Contents(table[name][:SAMPLE]).is_prose][:1]:
                pair = f"`text: [{name}, {roles.text[0]}]`"
                self._notes.append(f'{file}: the column "{name}" is not read. To read pairs, add {pair}.')

    def _labels(self, table: pd.DataFrame, file: str, roles: Roles, stated: Part) -> pd.DataFrame | None:
        """Read the table's labels, with a row for each vote if it has votes."""
        if not roles.label and (roles.counts or roles.votes or roles.labels):
            column = roles.votes[0] if len(roles.votes) == 1 else None
            table = answered_rows(table, column, file, self._notes)
        if roles.counts:
            found = votes_in_counts(table, roles.counts, file)
        elif len(roles.votes) > 1:
            found = votes_in_columns(table, roles.votes, stated, file, self._notes)
        elif roles.votes:
            found = votes_in_cells(table[roles.votes[0]], stated, file, self._notes)
        elif roles.labels:
            found, self.multilabel = read_flags(table, roles.labels, file).to_frame("label"), True
        elif roles.label:
            labels = read_labels(table, roles.label, file, self._notes, stated.label_separator)
            found = labels.to_frame("label")
            training = _read_split_column(table, roles, file).eq("train") if roles.split else table.index
            self.multilabel |= has_row_of_zeros(table[roles.label].loc[training])
        else:
            return None
        if stated.label_map:
            labels = self._apply_label_map(found["label"], stated.label_map, file)
            is_dropped = labels.eq("") & found["label"].ne("")
            if not is_dropped.any() or is_dropped.all():
                return found.assign(label=labels)
            self._notes.append(f"{file}: label_map left out {pluralize(int(is_dropped.sum()), 'label')}.")
            return found.assign(label=labels)[~is_dropped]
        return found

    def _apply_label_map(self, labels: pd.Series, label_map: LabelMap, file: str) -> pd.Series:
        if split := [label for label, classes in label_map.items() if len(classes) > 1]:
            merged = ",".join(f"{name}={split[0]}" for name in label_map[split[0]])
            raise UserError(
                f'A row that is labelled "{split[0]}" can train only one class. '
                f"To merge labels into it, write `label_map: {merged}`."
            )
        names = {label: classes[0] for label, classes in map_labels(label_counts(labels), label_map).items()}
        changes = join_names(
            f'"{old}" as "{new}"' if new else f'"{old}" as none' for old, new in sorted(names.items())
        )
        self._notes.append(
            f"{file}: read {changes}." if names else f"{file} has no label that label_map names."
        )
        return rename_labels(labels, names)

    def _ids(
        self, table: pd.DataFrame, file: str, roles: Roles, is_stated: bool, split: str
    ) -> dict[str, pd.Series]:
        """Return the id columns. One such as `comment_id` only names rows in reports, unless it is stated."""
        if roles.id and (is_stated or casefold(roles.id) == "id"):
            return {"id": table[roles.id].str.strip()}
        if name := find_column(table[list(roles.unused)], "id"):
            self._notes.append(f'{file}: "{name}" has gaps or repeats, so the rows were numbered instead.')
        self.has_generated_ids = True
        numbers = pd.Series([f"{split}-{n + 1}" for n in range(len(table))], table.index, dtype=str)
        return {"id": numbers} | ({OWN_ID: table[roles.id].str.strip()} if roles.id else {})


def _has_reviewed_suspects(table: pd.DataFrame, roles: Roles) -> bool:
    """Return whether the table has annotators' answers on the rows that `study suspects` wrote."""
    is_suspects = any(name.endswith(SUGGESTED) for name in written_columns(table))
    has_answers = roles.label in describe(table).questions or bool(questions_in(table[list(roles.votes)]))
    return is_suspects and has_answers


def _with_vote_columns(rows: pd.DataFrame, table: pd.DataFrame, roles: Roles, file: str) -> pd.DataFrame:
    """Add each vote's post and annotator. A post has one text and group, and one id if ids recur."""
    has_post_ids = roles.id and not table[roles.id].is_unique
    keys = [name for name in (has_post_ids and roles.id, roles.group, *roles.text) if name]
    posts = pd.Series("post", table.index).str.cat([as_keys(table[name]) for name in keys], "\x1f")
    rows = rows.assign(**{POST: posts, BY: as_keys(table[roles.annotator]), COUNT: rows.get(COUNT, "1")})
    if has_post_ids and roles.split:
        first = rows.groupby(POST)[SPLIT].transform("first")
        if len(strays := rows[rows[SPLIT].ne(first) & has_text(rows)]):
            raise UserError(
                f"{file}, row {strays.index[0]} puts a vote in {strays[SPLIT].iloc[0]}, and the post's "
                "earlier votes are in another split.\n"
                "Give them all the same one, or ignore the column with `split: null`."
            )
    return rows


def _read_split_column(table: pd.DataFrame, roles: Roles, file: str) -> pd.Series:
    cells = table[roles.split]
    splits = cells.map({cell: split_named(cell) for cell in cells.unique()})
    if len(odd := cells[splits.isna() & table[roles.text[-1]].str.strip().ne("")]):
        has = f'has "{odd.iloc[0]:.40}"' if odd.iloc[0].strip() else "has nothing"
        raise UserError(
            f'{file}, row {odd.index[0]} {has} under "{roles.split}", which should say train, dev or test.\n'
            "Give each such row its split, or ignore the column with `split: null`."
        )
    return splits.fillna("train").astype(str)

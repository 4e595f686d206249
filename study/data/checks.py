"""What a task's rows must satisfy. Each split is indexed by (file, row), so that messages can point."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Set
from statistics import fmean, median

import pandas as pd

from study.core.errors import UserError
from study.data.annotators.votes import are_tied
from study.data.labels.cells import label_counts, names_in, shown_labels
from study.data.limits import LONGEST_POST, MOST_CLASSES
from study.data.names import join_names, pluralize
from study.data.notes import WarningNote
from study.data.settings import Source
from study.data.tables.garbling import is_garbled

FEWEST_IDS = 10  # with fewer distinct values, the table is just small
SMALL_CLASS = 10  # training rows; with fewer, a hold-out of 10% expects none
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(e-?\d+)? ?%?", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"[+-]?\d+([.,]0+)?")
LIST_MARK = re.compile(r" ?[,;|] ?")
ANY_MARK = re.compile(r"[\s,;|/+#\[\]]+")


def first_place(rows: pd.DataFrame) -> str:
    file, row = rows.index[0]
    return f"{file}, row {row}"


def files_of(rows: pd.DataFrame) -> str:
    return join_names(rows.index.unique("file"))


def check_posts(rows: pd.DataFrame) -> list[str]:
    """Refuse overlong posts and bad ids. Return a warning of posts that were saved already garbled."""
    if len(long := rows[rows["text"].str.len() > LONGEST_POST]):
        raise UserError(
            f"{first_place(long)}: the post has {len(long['text'].iloc[0]):,} characters, past the limit of "
            f"{LONGEST_POST:,}. Shorten it, or look for an unclosed quote."
        )
    if len(blank := rows[rows["id"].eq("")]):
        raise UserError(f"{first_place(blank)} has no id. Give it one, or remove `id` to number the rows.")
    if len(repeats := rows[rows["id"].duplicated()]):
        repeated = repeats["id"].iloc[0]
        raise UserError(
            f'{first_place(repeats)} repeats the id "{repeated:.60}" of row '
            f"{rows[rows['id'].eq(repeated)].index[0][1]}.\n"
            "Give each row an id of its own, or remove `id` to number the rows."
        )
    garbled = rows[[is_garbled(text, "cp1252") for text in rows["text"].tolist()]]
    if garbled.empty:
        return []
    count = pluralize(len(garbled), "post")
    return [
        WarningNote(f"Letters look garbled in {count}, the first at {first_place(garbled)}, as in cafÃ©.")
    ]


def check_kind(counts: Mapping[str, int], file: str) -> list[str]:
    """Check for labels that look like scores or lists. Many rare ones are an error, and a few a warning."""
    odd = [label for label in counts if _is_compound(label, counts.keys())]
    kind, fix = (
        "several labels in one cell",
        f"Split them with `label_separator: {_commonest_separator(odd)!r}`",
    )
    if fractions := _score_like(counts, odd):
        odd, fix = fractions, "Turn them into classes by a threshold, or name raters' shares in `votes`"
        kind = f"scores, or like {kind}" if "," in fractions[0] else "scores"
    if not odd:
        return []
    examples = join_names(f'"{label:.50}"' for label in odd[:3])
    message = f"The labels of {file} look like {kind}: {examples}."
    if len(odd) > FEWEST_IDS and median(counts[label] for label in odd) < SMALL_CLASS:
        raise UserError(f"{message}\n{fix}, or name another column with `label: NAME`.")
    return [WarningNote(f"{message} Each was read as a class of its own. If that is wrong: {fix.lower()}.")]


def likely_separator(counts: Mapping[str, int]) -> str | None:
    """Return the separator if these are lists: with a usual mark, and mostly of labels seen elsewhere too."""
    odd = [label for label in counts if _is_compound(label, counts.keys())]
    if not odd or _score_like(counts, odd) or (mark := _commonest_separator(odd)) not in ",;|":
        return None
    items = Counter(item.strip() for label in counts if mark in label for item in label.split(mark))
    return mark if fmean(item in counts or items[item] > 1 for item in items.elements()) > 0.5 else None


def _commonest_separator(lists: list[str]) -> str:
    marks = Counter(mark for label in lists for mark in ANY_MARK.findall(label))
    return (marks.most_common(1)[0][0].strip() or " ") if marks else ","


def _score_like(counts: Mapping[str, int], lists: list[str]) -> list[str]:
    """Return the fractions among the labels, if they are better read as numbers than as lists."""
    numbers = list(filter(NUMBER.fullmatch, counts))
    fractions = [number for number in numbers if not WHOLE_NUMBER.fullmatch(number)]
    return fractions if len(numbers) > len(counts) / 2 and len(lists) < len(fractions) / 2 else []


def _is_compound(label: str, labels: Set[str]) -> bool:
    """Return whether the label is a list that holds another label, or is made of nothing but others."""
    items, words = set(LIST_MARK.split(label)), set(ANY_MARK.split(label)) - {""}
    is_list = len(items) > 1 and not NUMBER.fullmatch(label) and not items.isdisjoint(labels)
    return is_list or (len(words) > 1 and words <= labels)


def check_classes(train: pd.DataFrame) -> None:
    for file, rows in train.groupby(level="file", sort=False):
        labels = list(dict.fromkeys(name for cell in rows["label"].unique() for name in names_in(cell)))
        if len(labels) >= FEWEST_IDS and len(labels) > len(rows) / 2:
            raise UserError(
                f"{file} has {len(labels):,} different labels in {len(rows):,} rows, so they look like ids "
                f"or free text: {join_names(labels[:3])}.\nName the column of classes with `label: NAME`."
            )
    labels, cells = list(label_counts(train["label"])), train["label"][train["label"].ne("")].unique()
    if not len(cells):
        raise UserError(
            f"The votes tie on every post of {files_of(train)}. Add votes, so that most have a majority."
        )
    if len(labels) > MOST_CLASSES:
        raise UserError(
            f"{files_of(train)} has {len(labels):,} classes, past the limit of {MOST_CLASSES}.\n"
            "Merge the rare ones, or name the right column with `label: NAME`."
        )
    if len(cells) == 1:
        raise UserError(
            f'{files_of(train)} has only one class, "{shown_labels(cells[0]):.60}", and a classifier needs '
            "two.\n"
            "Add rows of another class, or name the right column with `label: NAME`."
        )


def check_labels(rows: pd.DataFrame, split: str, labels: tuple[str, ...]) -> None:
    """Refuse blank or unknown labels in dev or test. Dropping such rows would let test labels decide."""
    if len(blank := rows[rows["label"].eq("") & ~are_tied(rows)]):
        raise UserError(
            f"{first_place(blank)} has no label ({pluralize(len(blank), 'such row')} of {len(rows):,}).\n"
            "Label every test row, or none: scores on a part would not be those of the test split."
        )
    unseen = {cell: sorted(set(names_in(cell)) - set(labels)) for cell in rows["label"].unique()}
    if len(unknown := rows[rows["label"].isin([cell for cell in unseen if unseen[cell]])]):
        name = unseen[unknown["label"].iloc[0]][0]
        raise UserError(
            f'{first_place(unknown)} has the label "{name:.60}", which no training row '
            f"has. The training labels are: {join_names(labels)}.\n"
            f"Correct it in the {split} file, or add training rows with that label."
        )


def ignored_share_warnings(source: Source, splits: Collection[str]) -> list[str]:
    """Warn of each `dev_share` or `test_share` that is ignored because the files have that split."""
    return [
        WarningNote(
            f"The task has both {f'`{split}`' if getattr(source, split) else 'a column of splits'} and "
            f"`{split}_share`. The rows that are given are used, and no {split} rows are carved."
        )
        for split, share in (("test", source.test_share), ("dev", source.dev_share))
        if split in splits and share != Source.model_fields[f"{split}_share"].default
    ]

"""The posts that a model must get right. They are no sample of the traffic, so they only train."""

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Flags
from study.core.spelling import casefold
from study.data.checks import files_of, first_place
from study.data.names import pluralize
from study.data.picks import are_picked
from study.text.copies import copy_numbers

MUST_PASS = "must_pass"  # their split as it is read, and then the column that marks them in train
NEAR_COPY = "near copy"  # in that column. The posts themselves have their place in the user's file


def must_pass_rows(train: pd.DataFrame) -> pd.DataFrame:
    return train[~train[MUST_PASS].isin(["", NEAR_COPY])] if MUST_PASS in train else train[:0]


def are_like_must_pass(rows: pd.DataFrame) -> Flags:
    """Mark the posts that must pass, and their near copies."""
    return np.asarray(rows[MUST_PASS].ne("")) if MUST_PASS in rows else np.zeros(len(rows), bool)


def are_train_only(rows: pd.DataFrame) -> Flags:
    """Mark the training rows that no score may count."""
    return are_picked(rows) | are_like_must_pass(rows)


def with_must_pass(splits: dict[str, pd.DataFrame], notes: list[str]) -> dict[str, pd.DataFrame]:
    """Add the posts to train in place of their copies there, and take their like out of dev and test."""
    if (required := splits.get(MUST_PASS)) is None:
        return splits
    keys = required["text"].map(casefold)
    if len(torn := required[required["label"].groupby(keys.to_numpy()).transform("nunique").gt(1)]):
        raise UserError(f"{first_place(torn)} has a post that a later row gives another label. Remove one.")
    required, found = required[~keys.duplicated()], {}
    for split, rows in ((name, rows) for name, rows in splits.items() if name != MUST_PASS):
        own, theirs = np.split(copy_numbers([*rows["text"], *required["text"]]), [len(rows)])
        is_alike = np.isin(own, theirs)
        if split == "train":
            rows = rows.assign(**{MUST_PASS: np.where(is_alike, NEAR_COPY, "")})
            rows = pd.concat([rows[~rows["text"].map(casefold).isin(keys)], _as_training(required, rows)])
            found[split] = rows.fillna("")
        elif is_alike.all():
            raise UserError(f"Every post of {files_of(rows)} is in `must_pass`. Name other {split} rows.")
        else:
            found[split] = rows[~is_alike]
            count = pluralize(int(is_alike.sum()), "row")
            notes += [f"Left out of {split}: {count} whose post is in `must_pass`."] * bool(is_alike.any())
    notes.append(f"Only trained on, and never scored: {pluralize(len(required), 'post')} that must pass.")
    return found


def _as_training(required: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    ids = [f"{MUST_PASS}:{row}" for _, row in required.index]
    places = [f"{file}, row {row}" for file, row in required.index]
    rows = required[["text", "label"]].assign(id=ids, **{MUST_PASS: places})
    return rows.assign(group="train row " + rows["id"]) if "group" in train else rows

"""Loading a task: from its settings to checked rows in train, dev and test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Flags, Ints
from study.data.annotations import has_multiple_labels
from study.data.annotators.agreement import agreement
from study.data.annotators.votes import VOTES, VoteArrays, are_tied, weights_in
from study.data.audit import warnings_on
from study.data.benchmarks.catalogue import OLID_DEV_SHARE
from study.data.benchmarks.solid import sample_solid
from study.data.checks import (
    check_classes,
    check_kind,
    check_labels,
    check_posts,
    files_of,
    first_place,
    ignored_share_warnings,
)
from study.data.columns.posts import has_text
from study.data.labels.cells import label_counts, separator_for, set_cell
from study.data.limits import FEWEST_ROWS, TEST_SHARE
from study.data.must_pass import MUST_PASS, are_like_must_pass, are_train_only, with_must_pass
from study.data.names import join_names, pluralize
from study.data.notes import separate_warnings
from study.data.picks import PICKED, picks_kept_in_train, splits_with_picks
from study.data.reading import RawSplits, read_splits
from study.data.rules import read_rules
from study.data.settings import Source
from study.data.splits.by_date import DATE, folds_by_date, newest
from study.data.splits.folding import with_folds
from study.data.splits.history import History, extend_holdout, inherited_folds, previous_folds
from study.data.splits.units import holdout_mask
from study.data.task import FOLD, TaskData
from study.text.copies import copy_numbers


def load_task(source: Source, history: Sequence[TaskData] = (), others: Sequence[TaskData] = ()) -> TaskData:
    """Read and split a task's rows. Any that its earlier runs or other tasks held out stay held out."""
    return prepare(read_splits(source), source, History(history, others))


def prepare(reading: RawSplits, source: Source, history: History | None = None) -> TaskData:
    """Leave out what can't be used, check the rest, and make the splits that the files lack."""
    notes = [*reading.notes, *ignored_share_warnings(source, reading.splits)]
    splits = {split: drop_unusable_rows(rows, split, notes) for split, rows in reading.splits.items()}
    counts = label_counts(splits["train"]["label"])
    if VOTES in splits["train"]:  # a class that never has a majority is still learnt
        counts = dict.fromkeys(VoteArrays.of(splits["train"], reading.multilabel).labels, 0) | counts
    notes += check_kind(counts, files_of(splits["train"]))
    notes += [_multilabel_note(splits["train"]["label"], len(counts))] if reading.multilabel else []
    check_classes(splits["train"])
    labels = tuple(sorted(counts))
    for split, rows in splits.items():
        notes += check_posts(rows)
        if "label" in rows:
            check_labels(rows, split, labels)
        else:
            notes.append(f"{files_of(rows)} has no labels, so the test split gets predictions but no scores.")

    with_votes = [rows for split, rows in splits.items() if split in ("train", "dev") and VOTES in rows]
    history = history or History()
    splits = splits_with_picks(with_must_pass(splits, notes), history.picks, history.rows, notes)
    splits = _without_ties(_complete_splits(splits, source, history, notes), notes)
    if source.dataset and source.solid:
        splits["train"] = pd.concat([splits["train"], sample_solid(source.solid, source.dataset[-1], notes)])
    elif source.dataset and source.dataset.startswith("offenseval2020/"):
        notes.append("Trained on OLID alone. The shared task's participants also had SOLID.")
    data = TaskData(
        {name: splits[name].reset_index(drop=True) for name in ("train", "dev", "test") if name in splits},
        labels,
        separator=separator_for(labels, source.label_separator) if reading.multilabel else None,
        text_columns=reading.text_columns,
        columns=reading.columns,
        agreement=agreement(VoteArrays.of(pd.concat(with_votes), reading.multilabel)) if with_votes else None,
        rules=read_rules(source.rules, labels),
    )
    plain, warnings = separate_warnings(notes)
    return data.with_notes(plain, (*warnings, *warnings_on(data)))


def _multilabel_note(cells: pd.Series, labels: int) -> str:
    return (
        f"A post can have any of {pluralize(labels, 'label')}. "
        f"Of {pluralize(len(cells), 'row')}, {has_multiple_labels(cells).sum():,} have several "
        f"and {cells.eq(set_cell([])).sum():,} have none."
    )


def drop_unusable_rows(rows: pd.DataFrame, split: str, notes: list[str]) -> pd.DataFrame:
    for role in ("text",) if split == "test" else ("text", "label", "weight"):
        if role == "label":
            usable = rows["label"].ne("") | are_tied(rows)
        else:
            usable = has_text(rows) if role == "text" else weights_in(rows) > 0
        if not usable.any():
            raise UserError(
                f"{files_of(rows)} has no row with a {role}. Fill it in, or name the right column with "
                f"`{role}: NAME`."
            )
        if len(dropped := rows[~usable]):
            count = pluralize(len(dropped), "row")
            notes.append(f"Left out of {split}: {count} without {role}, the first at {first_place(dropped)}.")
        rows = rows[usable]
    if "group" in rows:  # a row without a group shares it with no other
        rows = rows.assign(group=rows["group"].where(rows["group"].ne(""), f"{split} row " + rows["id"]))
    return rows


def _without_ties(splits: dict[str, pd.DataFrame], notes: list[str]) -> dict[str, pd.DataFrame]:
    """Drop tied posts from dev, which can't score them. Test keeps its own, as its labels decide nothing."""
    for split in (name for name in ("dev", "test") if name in splits):
        if (tied := are_tied(splits[split])).all() and split == "dev":
            raise UserError(
                f"The votes tie on every dev post of {files_of(splits[split])}. Add votes or rows."
            )
        if tied.any():
            notes.append(
                f"The votes tie on {tied.sum():,} of the {len(tied):,} {split} posts, which are left out of "
                "the scores."
            )
    return splits | {"dev": splits["dev"][~are_tied(splits["dev"])]}


def _complete_splits(
    given: dict[str, pd.DataFrame], source: Source, history: History, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """Carve any missing test and dev splits from train, and then assign its folds."""
    dev_share = 0 if source.folds else OLID_DEV_SHARE if source.dataset else source.dev_share
    is_dated = DATE in given["train"]
    test_share = TEST_SHARE if is_dated and "test_share" not in source.model_fields_set else source.test_share
    wanted = {"test": test_share, "dev": dev_share}
    shares = {split: share for split, share in wanted.items() if share and split not in given}
    splits, train = dict(given), given["train"]
    if not shares and not source.folds:
        return splits
    if is_dated and (undated := int((train[DATE].eq("") & ~are_like_must_pass(train)).sum())):
        notes.append(f"Only trained on, as older than the rest: {pluralize(undated, 'row')} without a date.")
    copies = copy_numbers(train["text"].tolist())
    for split, share in shares.items():
        share *= len(given["train"]) / len(train)
        if is_dated:
            aside = newest(train, share, split, notes)
        else:
            aside = _holdout_mask(train, copies, split, share, history, notes)
        stays = ~aside | picks_kept_in_train(train, aside, split, notes) | are_like_must_pass(train)
        splits[split] = _scorable(train[aside])
        train, copies = train[stays], copies[stays]
    if not source.folds:
        return splits | {"train": train}
    if is_dated:
        folds = folds_by_date(train, source.folds, notes)
    else:
        folds = _stable_folds(train, source.folds, copies, history)
        notes.append(f"The training rows are in {source.folds} folds, stratified by label.")
    # A model that leaves only the first fold out may be the one that is served.
    train = train.assign(**{FOLD: np.where(are_like_must_pass(train), source.folds - 1, folds)})
    if "dev" not in splits:
        splits["dev"] = _out_of_fold_dev(train, source.dev_folds or (1 if is_dated else source.folds), notes)
    return splits | {"train": train}


def _scorable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~are_train_only(rows)].drop(columns=[PICKED, MUST_PASS], errors="ignore")


def _stable_folds(train: pd.DataFrame, count: int, copies: Ints, history: History) -> Ints:
    if (earlier := previous_folds(train, count, history)) is not None:
        return earlier
    return inherited_folds(with_folds(train, count, copies), copies, history)


def _out_of_fold_dev(train: pd.DataFrame, folds: int, notes: list[str]) -> pd.DataFrame:
    """Return the training rows of the first folds, without any that only train."""
    which = (
        "" if train[FOLD].max() < folds else f" of the first {pluralize(folds, 'fold')}".replace(" 1 ", " ")
    )
    rows = f"every training row{which}{' but the picks' * (PICKED in train)}"
    notes.append(f"Dev is {rows}, as answered by the model that left its fold out.")
    return _scorable(train[train[FOLD] < folds])


def _holdout_mask(
    rows: pd.DataFrame, copies: Ints, split: str, share: float, history: History, notes: list[str]
) -> Flags:
    fresh, labels = holdout_mask(rows, copies, share), rows["label"].replace("", None)
    again = extend_holdout(rows, copies, split, share, fresh, history)
    if again is not None and (split == "test" or labels[again].nunique() > 1):
        if labels[~again].nunique() < 2:
            raise UserError(
                f"{files_of(rows)} has too little to train on besides the {split} rows of earlier runs.\n"
                "Add rows, or start afresh under another `name: NAME`."
            )
        aside, how = again, f"The {split} rows of earlier runs stay there, and new rows join them at random."
    elif len(rows) < FEWEST_ROWS or labels[fresh].nunique() < 2:
        sizes = join_names(f"{label}: {count:,}" for label, count in label_counts(labels).items())
        raise UserError(
            f"{files_of(rows)} has too few rows to set a {split} split aside ({sizes}).\n"
            f"That takes {FEWEST_ROWS} rows, and two classes of two rows. Add rows, or name a `{split}` file."
        )
    else:
        aside, how = fresh, "It is stratified by label."
    if "group" in rows and not np.isin(*(pd.factorize(rows["group"])[0][at] for at in (aside, ~aside))).any():
        how += " Its rows are in whole groups."
    size = (aside & ~are_train_only(rows)).sum()
    notes.append(f"The {split} split is {size:,} rows carved from the training data. {how}")
    return aside

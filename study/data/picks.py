"""The rows that a model picked for labelling. They are no sample of the traffic, so they only train."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from study.core.metrics import Flags, Ints
from study.data.limits import FEWEST_ROWS
from study.data.names import pluralize, words_in
from study.data.notes import WarningNote
from study.text.copies import cluster_jointly, fingerprints

PICKED = "picked"  # the column that marks them among a task's training rows
PREDICTED, UNCERTAINTY = "predicted_label", "uncertainty"  # the columns that picks are written with
SUGGESTED = "suggested_label"  # and that suspects are written with
# Each column of a model's answers that a command writes, and how those that it writes beside it start.
WRITTEN = {PREDICTED: (UNCERTAINTY, "predicted_p_"), SUGGESTED: ("score", "conflicting_copy")}
PASSED_OVER = 200  # how many of the pool's unpicked posts are recorded with the picks


class Picks(NamedTuple):
    """The fingerprints of one batch of picks, and of some posts of its pool that were not picked."""

    picked: Ints
    passed_over: Ints

    @classmethod
    def of(cls, pool: Sequence[str], positions: Sequence[int]) -> Self:
        others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(pool)), positions))
        found = fingerprints([pool[at] for at in [*positions, *others[:PASSED_OVER]]])
        return cls(*np.split(found, [len(positions)]))


def are_picked(rows: pd.DataFrame) -> Flags:
    return np.asarray(rows[PICKED].ne("")) if PICKED in rows else np.zeros(len(rows), bool)


def with_picked_column(rows: pd.DataFrame, picked: Flags) -> pd.DataFrame:
    """Return the rows with the column that marks picks, or without it if there are none."""
    rows = rows.drop(columns=PICKED, errors="ignore")
    return rows.assign(**{PICKED: pd.array(np.where(picked, "yes", ""), str)}) if picked.any() else rows


def picked_by_columns(table: pd.DataFrame) -> Flags:
    """Mark the rows of a user's table that still have the cells which `study next` gave them."""
    names = {"_".join(words_in(name)): name for name in table}
    prefixes = [name.removesuffix(UNCERTAINTY) for name in names if name.endswith(UNCERTAINTY)]
    columns = [names[prefix + UNCERTAINTY] for prefix in prefixes if prefix + PREDICTED in names]
    return np.asarray(table[columns].ne("").any(axis=1))


def written_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that a command added to a user's table. They are a model's guesses, not labels."""
    found = []
    for answer, others in WRITTEN.items():
        for prefix in (name.removesuffix(answer) for name in table if name.endswith(answer)):
            beside = [name for name in table if name.startswith(tuple(prefix + each for each in others))]
            found += [prefix + answer, *beside] if beside else []
    return found


def with_picks(rows: pd.DataFrame, batches: Sequence[Picks], earlier: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Mark the rows that are picks. One that the task had before it was picked is still a fair sample."""
    picked = are_picked(rows)
    if not (batches or picked.any() or any(PICKED in each for each in earlier)):
        return with_picked_column(rows, picked)
    known = pd.concat(each.filter(["text", PICKED]) for each in [rows[:0], *earlier]).fillna("")
    known = known.drop_duplicates("text", keep="last")
    texts, was_picked = [*rows["text"], *known["text"]], are_picked(known)
    numbers, *sets = cluster_jointly(fingerprints(texts), *chain(*batches))
    current, before = np.split(numbers, [len(rows)])
    picks = [current[picked], before[was_picked]]
    for chosen, passed_over in zip(sets[::2], sets[1::2], strict=True):
        if np.isin(passed_over, current).sum() <= len(passed_over) / 2:  # or else the whole pool was labelled
            picks.append(chosen)
    is_pick = np.isin(current, np.concatenate(picks)) & ~np.isin(current, before[~was_picked])
    return with_picked_column(rows, is_pick)


def splits_with_picks(
    splits: dict[str, pd.DataFrame],
    batches: Sequence[Picks],
    earlier: Sequence[pd.DataFrame],
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """Mark the picks in train, and leave them out of any labelled split that the files hold."""
    found = {}
    for split, rows in splits.items():
        picked = are_picked(rows := with_picks(rows, batches, earlier)) & ("label" in rows)
        count, others = pluralize(int(picked.sum()), "row"), rows[~picked]
        if not picked.any():
            found[split] = with_picked_column(rows, picked)
        elif len(others) < FEWEST_ROWS or others["label"].nunique() < 2:
            found[split] = rows.drop(columns=PICKED)
            notes.append(
                WarningNote(
                    f"A model picked nearly all of {split} ({count}), so the scores are for hard posts "
                    "and not for your traffic. Label a random sample too."
                )
            )
        elif split == "train":
            found[split] = rows
            notes.append(f"Only trained on, and never scored: {count} that a model picked for labelling.")
        else:
            found[split] = others.drop(columns=PICKED)
            notes.append(
                f"Left out of {split}: {count} that a model picked for labelling. Move them to train."
            )
    return found


def picks_kept_in_train(rows: pd.DataFrame, aside: Flags, split: str, notes: list[str]) -> Flags:
    """Mark the picks among the rows that were set aside, but not those whose group is held out whole."""
    picked = are_picked(rows) & aside
    if "group" not in rows:
        return picked
    groups = rows["group"]
    is_whole = groups.isin(groups[aside & ~picked]) & ~groups.isin(groups[~aside])
    is_held = picked & is_whole.to_numpy()
    if is_held.any():
        notes.append(
            f"Left out: {pluralize(int(is_held.sum()), 'picked row')} of a group that is in {split}."
        )
    return np.asarray(picked & ~is_held)

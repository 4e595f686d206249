"""A task's rows, as every later stage sees them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from study.core.hashing import digest
from study.core.memo import Memo
from study.core.metrics import Flags, Floats, Ints
from study.core.soft_targets import SoftTargets
from study.core.spelling import casefold
from study.core.targets import Target, target_with
from study.data.annotators.votes import VOTES, WEIGHT, VoteArrays, are_tied, weights_in
from study.data.columns.posts import SINGLE_TEXT
from study.data.labels.cells import answers_in, label_counts
from study.data.must_pass import are_train_only
from study.text.copies import are_stock_phrases, cluster_fingerprints, fingerprints
from study.text.rules import Rule
from study.text.words import count_words

T = TypeVar("T")
MEASURED = 2000  # the posts whose lengths are sampled
FOLD = "fold"  # the column of each training row's fold, if the task has folds
OWN_ID = "own_id"  # the column that names rows in reports, if the ids are only their numbers
SLICE = "slice:"  # prefix of the columns that scores are broken down by


@dataclass(frozen=True)
class TaskData:
    """A task's splits, each with `id`, `text`, `label` and perhaps `group`, `votes`, `weight` and slices.

    There may be no `test` split, and it may lack `label`. A post whose votes tie has a blank label. Members
    learn from it in train, dev has no such post, and in test it is not among the `scored` rows. A row that a
    model `picked` for labelling, or that `must_pass`, is only in train.
    """

    splits: dict[str, pd.DataFrame]
    labels: tuple[str, ...]  # sorted; a class's number is its position here
    notes: tuple[str, ...] = ()  # what a reader of the scores should know about these rows
    separator: str | None = None  # if each post has a set of labels: what joins them in an answer
    text_columns: tuple[str, ...] = SINGLE_TEXT  # for pairs, the user's names of the two columns
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the training table's, by their role
    warnings: tuple[str, ...] = ()  # what deserves a look
    agreement: dict[str, Any] | None = None  # of the annotators, if train or dev has votes
    rules: tuple[Rule, ...] = ()  # which overrule any system, and which no member depends on

    @property
    def target(self) -> Target:
        return target_with(len(self.labels), self.separator)

    def texts(self, split: str) -> list[str]:
        texts: list[str] = self.splits[split]["text"].tolist()
        return texts

    @cached_property
    def posts(self) -> dict[str, list[str]]:
        """Each split's texts, in the form in which copies are equal."""
        return {split: list(map(casefold, self.texts(split))) for split in self.splits}

    @property
    def distinct_splits(self) -> list[str]:
        """The names of the splits, without a cross-fitted dev, whose rows are train's."""
        return [split for split in self.splits if not (split == "dev" and self.is_cross_fitted)]

    @cached_property
    def prints(self) -> dict[str, Ints]:
        """The fingerprints of each split's posts."""
        texts = [text for split in self.distinct_splits for text in self.texts(split)]
        return self._by_split(fingerprints(texts))

    @cached_property
    def copies(self) -> dict[str, Ints]:
        """For each split's rows, the number that a post shares with its copies and near copies."""
        prints = np.concatenate([self.prints[split] for split in self.distinct_splits])
        return self._by_split(cluster_fingerprints(prints))

    def _by_split(self, values: Ints) -> dict[str, Ints]:
        sizes = [len(self.splits[split]) for split in self.distinct_splits]
        found = dict(zip(self.distinct_splits, np.split(values, np.cumsum(sizes)), strict=False))
        return {"dev": found["train"][self._in_dev]} | found

    @property
    def _in_dev(self) -> Flags:
        """A mask of the training rows that a cross-fitted dev has."""
        train = self.splits["train"]
        is_answered = train[FOLD].to_numpy() < self.dev_folds if self.is_cross_fitted else True
        return ~are_tied(train) & ~are_train_only(train) & is_answered

    def leaks(self, split: str) -> Flags:
        """Mark the rows of dev or test that are copies of a post that their model has learnt from."""
        if split == "dev" and self.is_cross_fitted:
            folds = self.splits["train"][FOLD].groupby(self.copies["train"]).transform("nunique")
            return np.asarray(folds > 1)[self._in_dev]
        seen = np.concatenate([self.copies[earlier] for earlier in {"train", "dev"} - {split}])
        return np.isin(self.copies[split], seen)

    def repeats(self, split: str) -> Flags:
        """Mark the rows that are no new evidence: leaks, and further copies of all but stock phrases."""
        again = pd.Series(self.copies[split]).duplicated().to_numpy(copy=True)
        again[again] = ~are_stock_phrases(self.splits[split]["text"][again].tolist())
        return np.asarray(self.leaks(split) | again)

    @cached_property
    def words(self) -> Ints:
        """The lengths in words of an evenly spaced sample of the training posts."""
        texts = self.splits["train"]["text"]
        return np.array([count_words(text) for text in texts[:: -(-len(texts) // MEASURED)]])

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Cache a result that reads many posts, and would be asked for again after each step of a plan."""
        return self._memo.once(key, compute)

    @cached_property
    def _memo(self) -> Memo:
        return Memo()

    def is_labelled(self, split: str) -> bool:
        rows = self.splits.get(split)
        return rows is not None and "label" in rows and not are_tied(rows).all()

    def targets(self, split: str) -> Ints:
        """Return the split's encoded labels. A tie has none of the classes or labels."""
        return answers_in(self.splits[split]["label"], self.labels, self.target)

    def scored(self, split: str) -> Ints | slice:
        """Return an index of the rows that have a majority to be scored against."""
        tied = are_tied(self.splits[split])
        return np.flatnonzero(~tied) if tied.any() else slice(None)

    def weights(self, *splits: str) -> Floats | None:
        """Return the splits' sample weights, or None if they are all equal."""
        weights = np.concatenate([weights_in(self.splits[split]) for split in splits])
        return weights if (weights != weights[:1]).any() else None

    def soft_targets(self, *splits: str) -> SoftTargets:
        """Return the splits' training targets. Votes that are all unanimous are plain labels."""
        return self.once(("soft_targets", splits), lambda: self._soft_targets(splits))

    def _soft_targets(self, splits: tuple[str, ...]) -> SoftTargets:
        if any(VOTES in self.splits[split] for split in splits):
            polls = (
                VoteArrays.of(self.splits[split], self.target.multilabel, self.labels) for split in splits
            )
            shares = np.concatenate([poll.shares() for poll in polls])
            targets = SoftTargets.of(shares, self.target, self.weights(*splits))
            return targets if (shares % 1).any() else replace(targets, shares=None)
        answers = np.concatenate([self.targets(split) for split in splits])
        return SoftTargets(answers, None, self.weights(*splits))

    @property
    def class_sizes(self) -> dict[str, int]:
        """Each class's training rows, commonest first. One that is always outvoted has none."""
        counts = label_counts(self.splits["train"]["label"])
        return counts | {label: 0 for label in self.labels if label not in counts}

    @property
    def folds(self) -> int:
        """The number of folds that the training rows are in, or 0."""
        return int(self.splits["train"][FOLD].max()) + 1 if FOLD in self.splits["train"] else 0

    @property
    def is_cross_fitted(self) -> bool:
        """Whether dev is training rows, as answered out of fold."""
        return FOLD in self.splits["dev"]

    @property
    def dev_folds(self) -> int:
        """How many of the first folds make up dev, or 0 if dev has rows of its own."""
        return int(self.splits["dev"][FOLD].max()) + 1 if self.is_cross_fitted else 0

    def for_fold(self, fold: int | None, models: int | None = None) -> "TaskData":
        """Return the data of the model that leaves this fold out. A cross-fitted dev keeps only that fold."""
        if fold is None:
            return self
        train, dev, models = self.splits["train"], self.splits["dev"], models or self.folds
        dev = dev[out_of_fold_models(dev, models) == fold] if self.is_cross_fitted else dev
        train = train[out_of_fold_models(train, models) != fold]
        return replace(self, splits=self.splits | {"train": train, "dev": dev})

    def with_notes(self, notes: tuple[str, ...], warnings: tuple[str, ...]) -> "TaskData":
        """Return a copy with these notes and warnings, which keeps the cached fingerprints and copies."""
        noted = replace(self, notes=notes, warnings=warnings)
        vars(noted).update(prints=self.prints, copies=self.copies)
        return noted

    def blind(self) -> "TaskData":
        """Return a copy without any test labels."""
        if not self.is_labelled("test"):
            return self
        splits = self.splits | {"test": self.splits["test"].drop(columns=["label", VOTES], errors="ignore")}
        return replace(self, splits=splits, notes=(*self.notes, "The test labels are withheld."))

    def fingerprint(self, with_test: bool = True) -> str:
        """Return a hash of all that a member's record depends on. Test labels are no part of it."""
        return self.once(("fingerprint", with_test), lambda: self._fingerprint(with_test))

    def _fingerprint(self, with_test: bool) -> str:
        content = {
            name: rows[
                ["id", "text"] if name == "test" else rows.columns.intersection(["id", "text", "label", FOLD])
            ].to_dict("list")
            for name, rows in self.splits.items()
            if with_test or name != "test"
        }
        if not any({VOTES, WEIGHT} & {*self.splits[split]} for split in ("train", "dev")):
            return digest(content, self.labels)
        # These are the same in whichever shape the votes came, and whoever cast them.
        targets = self.soft_targets("train", "dev")
        learnt = [None if each is None else each.tolist() for each in (targets.shares, targets.weights)]
        return digest(content, self.labels, *([] if targets.is_plain else learnt))


def shown_ids(rows: pd.DataFrame) -> pd.Series:
    """Return the ids to show a user: the file's own, wherever it has them."""
    return rows[OWN_ID].where(rows[OWN_ID].ne(""), rows["id"]) if OWN_ID in rows else rows["id"]


def out_of_fold_models(rows: pd.DataFrame, models: int) -> Ints:
    """Return which of a member's models leaves each row out. If fewer than the folds, they take turns."""
    return np.asarray(rows[FOLD].to_numpy(int) % models)

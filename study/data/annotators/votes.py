"""Annotators' votes, grouped by post.

A task's row keeps its post's `Vote`s as JSON in the `votes` column, and its `label` is their majority, or
blank if they tie. `VoteArrays` unpacks that column into arrays, for soft labels and for agreement.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from study.core.metrics import Flags, Floats, Ints
from study.core.soft_targets import SoftTargets
from study.core.targets import Classes, LabelSets, Target
from study.data.labels.cells import answers_in, cells_of, label_counts
from study.data.names import pluralize

VOTES, WEIGHT = "votes", "weight"  # columns of a task's rows, if it has them
POST, BY, COUNT = "post", "by", "count"  # columns of a table that still has a row for each vote


class Vote(NamedTuple):
    by: str  # blank if the table doesn't say
    label: str
    amount: float = 1  # how many such votes there are, or their share
    weight: float = 1  # of its row, where each vote has a row of its own


@dataclass(frozen=True)
class VoteArrays:
    """The votes on some posts, as arrays with an entry for each vote."""

    labels: tuple[str, ...]
    target: Target
    size: int  # in posts
    posts: Ints
    by: pd.Series
    answers: Ints
    amounts: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: pd.DataFrame, multilabel: bool, labels: Sequence[str] = ()) -> Self:
        """Unpack the rows' votes, a plain label being one. `labels` defaults to those that have votes."""
        cells = rows[VOTES].tolist() if VOTES in rows else [""] * len(rows)
        cast = [
            json.loads(cell) if cell else [Vote("", label)] * bool(label)
            for cell, label in zip(cells, rows["label"].tolist(), strict=True)
        ]
        votes = pd.DataFrame([vote for post in cast for vote in post], columns=Vote._fields)
        labels = tuple(labels or sorted(label_counts(votes["label"])))
        target = (LabelSets if multilabel else Classes)(len(labels))
        posts = np.repeat(np.arange(len(cast)), list(map(len, cast)))
        amounts, weights = (votes[name].to_numpy(float) for name in ("amount", "weight"))
        answers = answers_in(votes["label"], labels, target)
        return cls(labels, target, len(cast), posts, votes["by"], answers, amounts, weights)

    @cached_property
    def voters(self) -> Floats:
        return np.asarray(np.bincount(self.posts, self.amounts, self.size), float)

    @cached_property
    def counts(self) -> Floats:
        """The votes for each label, as (posts, labels)."""
        return self._sums(self.amounts)

    @property
    def is_counted(self) -> bool:
        """Whether the amounts are counts. Shares don't say how many people voted."""
        return not (self.amounts % 1).any()

    @property
    def contested(self) -> Flags:
        return np.asarray(((self.counts > 0) & (self.counts < self.voters[:, None])).any(1))

    def majority(self) -> SoftTargets:
        """Return each post's majority and shares, ignoring sample weights."""
        return targets_from_counts(self.counts, self.voters, self.target)

    def shares(self) -> Floats:
        """Return the soft labels that members learn: weighted shares, among `labels` alone."""
        sums = self._sums(weighted := self.amounts * self.weights)
        totals = np.bincount(self.posts, weighted, self.size) if self.target.multilabel else sums.sum(1)
        return np.asarray(sums / np.where(totals > 0, totals, 1)[:, None], np.float32)

    def _sums(self, amounts: Floats) -> Floats:
        marks = self.target.indicators(self.answers)
        return np.column_stack([np.bincount(self.posts, amounts * each, self.size) for each in marks.T])


def targets_from_counts(counts: Floats, voters: Floats, target: Target) -> SoftTargets:
    shares = counts / np.where(voters > 0, voters, 1)[:, None]
    return SoftTargets.of(shares.astype(np.float32), target)


def are_tied(rows: pd.DataFrame) -> Flags:
    if VOTES not in rows:
        return np.zeros(len(rows), bool)
    return np.asarray(rows["label"].eq("") & rows[VOTES].ne(""))


def weights_in(rows: pd.DataFrame) -> Floats:
    if WEIGHT not in rows:
        return np.ones(len(rows))
    return np.asarray(rows[WEIGHT].replace("", "1").astype(float))


def aggregate_votes(votes: pd.DataFrame, multilabel: bool, notes: list[str]) -> pd.DataFrame:
    """Merge the rows of a post's votes into its first row. Rows of tables without votes stay as they are."""
    if POST not in votes:
        return votes
    numbers = pd.factorize(votes[POST])[0]
    posts = pd.factorize(np.where(votes[POST].eq(""), -1 - np.arange(len(votes)), numbers))[0]
    rows = votes[~pd.Index(posts).duplicated()].drop(columns=[POST, BY, COUNT], errors="ignore")
    if "label" not in votes:
        return rows
    amounts = votes[COUNT].replace("", "1").astype(float)
    columns = {"post": posts, "by": votes[BY], "label": votes["label"], "amount": amounts}
    cast = pd.DataFrame({key: np.asarray(each) for key, each in columns.items()})
    cast["weight"] = weights_in(votes)
    cast = _drop_earlier_votes(cast.assign(row=pd.factorize(votes.index)[0])[cast["label"].ne("")], notes)
    if WEIGHT in rows:  # a post weighs the mean of its votes' rows
        means = cast.groupby("post")["weight"].mean().reindex(range(len(rows)), fill_value=1.0)
        rows = rows.assign(**{WEIGHT: pd.array(list(map(repr, means.tolist())), str)})
    by_post: list[list[Vote]] = [[] for _ in range(len(rows))]
    for post, by, label, amount, weight, _ in cast.itertuples(index=False):
        by_post[post].append(Vote(by, label, amount, weight))
    return with_votes(rows, by_post, multilabel)


def with_votes(rows: pd.DataFrame, votes: Sequence[Sequence[Vote]], multilabel: bool) -> pd.DataFrame:
    """Add the votes and their majority label to the rows, or only the label if no post has several votes."""
    if all(len(post) < 2 and all(vote.amount == 1 for vote in post) for post in votes):
        return rows.assign(label=pd.array([post[0].label if post else "" for post in votes], str))
    cells = [json.dumps(post, ensure_ascii=False) if post else "" for post in votes]
    rows = rows.assign(**{"label": "", VOTES: pd.array(cells, str)})
    majority = (poll := VoteArrays.of(rows, multilabel)).majority()
    labels = np.where(majority.decided & (poll.voters > 0), cells_of(majority.answers, poll.labels), "")
    return rows.assign(label=pd.array(labels.tolist(), str))


def _drop_earlier_votes(cast: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Keep each annotator's last vote on a post, or agreeing with oneself would count as agreement."""
    last = cast.groupby(["post", "by"])["row"].transform("last")
    is_earlier = cast["row"].ne(last) | (cast["amount"].eq(1) & cast.duplicated(["post", "by"], keep="last"))
    if repeats := int((is_earlier := is_earlier & cast["by"].ne("")).sum()):
        notes.append(
            f"Left out: {pluralize(repeats, 'vote')} on a post that the same annotator voted on again."
        )
    return cast[~is_earlier]

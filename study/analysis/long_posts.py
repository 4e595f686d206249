"""Fitting a system's discount for long posts, on posts that are joined from dev's harmless rows.

No member reads them: each row's stored answer stands for its passages. A lower discount catches more buried
abuse, so each length gets the lowest at which false alarms stay within `ALLOWED` of short posts'. Where
higher ones catch as much, it gets the middle of those, since a false alarm that buys nothing is a loss.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from study.analysis.candidates import Candidate
from study.analysis.evidence import Finished
from study.core.metrics import Flags, Floats, Ints
from study.data.task import TaskData
from study.ensembles.combiner import Votes
from study.ensembles.discount import Discount, lowered
from study.ensembles.system import System
from study.text.passages import SHARPNESS, Passages, from_log_odds, log_odds

ALLOWED = 0.04  # of the five points that are promised. The fifth is for the error of so few joined posts
KEPT = 0.98  # of the catch, which counts as catching as much
POSTS, DRAWS = 500, 8000  # joined posts of each length, and the draws of a row that they are joined from
# These are in standard deviations of a member's log-odds for harmless rows.
BLUR = 1.5  # times rows ** -0.2, since new posts hold worse passages than the worst of a few dev rows
LUCK = 1.5  # times rows ** -0.5, since those rows may be milder than most
LEAN = 0.1  # since a passage, which is cut from its context, may look worse than a whole post does
MOST, HALVINGS = 32.0, 14  # of a discount, which at this size leaves nothing flagged
Alarms = Callable[[Ints], Flags]  # from answers, as (posts, alarms)


@dataclass(frozen=True)
class Reader(Finished):
    """A finished member that pools a long post's passages by their odds."""

    passages: Passages = field(kw_only=True)
    normalize: tuple[str, ...] = field(kw_only=True)


class LongPosts:
    """Discounts for any of a task's systems."""

    def __init__(self, data: TaskData) -> None:
        self.data = data

    def fitted(self, candidate: Candidate, bags: Mapping[str, list[Finished]]) -> Candidate:
        """With a discount for its present decision, if its members, which are in `bags`, are all readers."""
        system = candidate.system
        members = [m for name, used in system.members.items() for m in bags[name] if m.index in used]
        if len(readers := [member for member in members if isinstance(member, Reader)]) < len(members):
            return candidate
        first = min(readers, key=lambda reader: reader.passages.longest)
        lengths = self.data.lengths("dev", first.normalize, first.passages.most)
        joining = Joining(system, first.passages, candidate.votes("dev"), self.data.targets("dev"), lengths)
        discount = joining.discount(first.normalize)
        return self._applied(replace(candidate, system=replace(system, discount=discount)))

    def _applied(self, candidate: Candidate) -> Candidate:
        """With the probabilities that its system serves."""
        if not (discount := candidate.system.discount):
            return candidate
        probabilities = {
            split: discount.apply(found, self.data.lengths(split, discount.normalize, discount.words[-1]))
            for split, found in candidate.probabilities.items()
        }
        if (answers := candidate.dev_answers) is not None:
            moved = probabilities["dev"] != candidate.probabilities["dev"]
            answers = np.where(moved, candidate.system.decision.usual(probabilities["dev"]), answers)
        return replace(candidate, probabilities=probabilities, dev_answers=answers)


@dataclass(frozen=True)
class Joining:
    """A system's dev rows, as the stuff of long posts."""

    system: System
    passages: Passages  # of the member that splits a post soonest
    votes: Votes
    truth: Ints
    lengths: Ints  # in words

    def discount(self, normalize: tuple[str, ...]) -> Discount | None:
        """None if dev has no harmless row."""
        harmless, lacks = self.passages.harmless, ~self._flags(self.truth)
        if not lacks.any():
            return None
        worst = -np.log([self.passages.count(words) for words in self._words]) / SHARPNESS  # undoes the mean
        lowest = self._allowed(lacks, worst[:, None] + np.zeros(lacks.shape[1]), self._flags)
        if lacks.shape[1] > 1 and lacks.all(1).any():  # a post with no label should get none of them
            lowest = self._allowed(~_any(~lacks), lowest, _any)
        buried = self._joined(lacks, ~lacks)
        highest = self._raised(lowest, buried, self._flags, KEPT * self._rates(lowest, buried, self._flags))
        amounts = (lowest + highest) / 2
        return Discount(
            harmless=harmless, normalize=normalize, words=self._words, amounts=amounts.round(3).tolist()
        )

    @property
    def _words(self) -> list[int]:
        """Where most posts are long, the system was fitted on such posts, and only longer ones are new."""
        first, last = max(self.passages.longest, int(np.median(self.lengths))), self.passages.most
        return sorted({*(first << step for step in range((last // first).bit_length())), max(first, last)})

    def _flags(self, answers: Ints) -> Flags:
        """A column for each label, or one for any class but the harmless one."""
        harmless = self.passages.harmless
        return answers.astype(bool) if harmless is None else np.asarray(answers != harmless)[:, None]

    def _allowed(self, innocent: Flags, floor: Floats, alarms: Alarms) -> Floats:
        """The lowest discounts from `floor` up. `innocent` marks the rows for which each alarm is false."""
        short = innocent & (self.lengths <= self._words[0])[:, None]
        short = np.where(short.any(0), short, innocent)
        false = alarms(self.system.decide(self.system.predict(self.votes))[0]) & short
        limit = np.where(short.any(0), false.sum(0) / short.sum(0).clip(1) + ALLOWED, 1)
        return self._raised(floor, self._joined(innocent), alarms, limit)

    def _raised(self, floor: Floats, joined: Floats, alarms: Alarms, limit: Floats) -> Floats:
        """The lowest discounts from `floor` up at which these posts' alarms keep to the limit."""
        low, high = np.zeros(1), np.full(1, MOST)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            holds = self._rates(floor + middle, joined, alarms) <= limit
            low, high = np.where(holds, low, middle), np.where(holds, middle, high)
        return np.asarray(floor + high)

    def _rates(self, amounts: Floats, joined: Floats, alarms: Alarms) -> Floats:
        """(lengths, alarms)"""
        found = lowered(joined, np.repeat(amounts, POSTS, 0), self.passages.harmless)
        return np.asarray(alarms(self.system.decide(found)[0]).reshape(len(amounts), POSTS, -1).mean(1))

    def _joined(self, innocent: Flags, guilty: Flags | None = None) -> Floats:
        """The probabilities of `POSTS` posts of each length in turn. Each has one of any guilty rows."""
        rng, harmless = np.random.default_rng(0), self.passages.harmless
        rows = _drawn(innocent, DRAWS, rng)
        known = innocent.sum(0).clip(1)
        moves = LEAN + LUCK * known**-0.5 + BLUR * known**-0.2 * rng.normal(size=(DRAWS, 1))
        sizes = np.repeat(np.round(self._words / self.lengths[rows].clip(1).mean()).clip(1), POSTS).astype(
            int
        )
        places = rng.integers(DRAWS, size=sizes.sum())
        if guilty is not None:
            places[sizes.cumsum() - 1] = DRAWS + np.arange(len(sizes))
            rows = np.vstack([rows, _drawn(guilty, len(sizes), rng)])
            moves = np.pad(moves, [(0, len(sizes)), (0, 0)])
        holds = csr_array((np.ones(len(places)), places, np.r_[0, sizes.cumsum()]), (len(sizes), len(rows)))
        weights = self.lengths[rows].clip(1)
        totals = holds @ weights

        def answers(dev: Floats) -> Floats:
            odds = np.take_along_axis(log_odds(dev, harmless), rows, 0)
            powers = np.exp(SHARPNESS * (odds + moves * odds[:DRAWS].std(0)))
            return from_log_odds(np.log(holds @ (weights * powers) / totals) / SHARPNESS, harmless)

        return self.system.predict({name: np.array([*map(answers, bag)]) for name, bag in self.votes.items()})


def _any(answers: Ints | Flags) -> Flags:
    return np.asarray(answers.any(1, keepdims=True))


def _drawn(marked: Flags, count: int, rng: np.random.Generator) -> Ints:
    """(count, alarms): for each alarm, rows that are marked for it, or any rows if none is."""
    return np.column_stack([rng.choice(np.flatnonzero(rows | ~rows.any()), count) for rows in marked.T])

"""What int8 does to a system's answers, on posts that its members have not learnt. It reads no label.

Quantization moves a probability by little, so only close calls can change, and only those are predicted.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from study.analysis.results import Int8Change
from study.analysis.selection.candidates import Candidate
from study.core.metrics import Floats, Ints
from study.ensembles.decision import Decision
from study.serving.ensemble import Ensemble
from study.text import pairs

MOST_COST = 0.005  # in accuracy: half a point, which takes some 10,000 labelled posts to show
MOST_ROWS, SPLICED = 1500, 160  # posts among which the closest calls are found
AT_ONCE, FEWEST_ASKED, MOST_ASKED = 32, 2, 320
MOST_CHARACTERS, LONGEST = 30_000, 3000  # that are asked, and of one post
PIECE = 50  # characters, at most, from each post that is spliced
REACH = 1.5  # times the largest move so far: a wider margin is safe

Answer = Callable[[list[str]], Floats]


class Int8Effect(NamedTuple):
    change: Int8Change
    moves: Floats  # of each row's probabilities. They are 0 for a row that was not asked


def int8_effects(candidate: Candidate, quantized: Ensemble, source: Path, device: str) -> list[Int8Effect]:
    """Measure int8's effect on dev, if it is new to the members, and on test, or else on spliced posts."""
    data, system = candidate.data, candidate.system

    def answer(posts: list[str]) -> Floats:
        return quantized.probabilities(posts)[0]

    def stored(split: Literal["dev", "test"]) -> Int8Effect:
        before = candidate.predict(split, data.texts(split))
        return int8_effect(split, data.texts(split), before, answer, system.decision)

    found = [] if system.refit or data.is_cross_fitted else [stored("dev")]
    if "test" in data.splits:
        found.append(stored("test"))
    if not found:
        posts = _spliced(data.texts("dev"))
        before = Ensemble(source, device).probabilities(posts)[0]
        found.append(int8_effect("spliced", posts, before, answer, system.decision))
    return found


def int8_effect(
    kind: Literal["dev", "test", "spliced"],
    posts: Sequence[str],
    before: Floats,
    answer: Answer,
    decision: Decision,
) -> Int8Effect:
    """Predict the closest calls again. A changed answer costs its margin, the expected loss in accuracy."""
    rows = np.random.default_rng(0).permutation(len(posts))[:MOST_ROWS]
    margins, after = decision.margins(before).clip(max=1), before.copy()
    changed, asked, reach = np.zeros(len(posts), bool), 0, 0.0
    for batch in _batches(rows[np.argsort(margins[rows], kind="stable")], posts):
        if asked and margins[batch[0]] > reach:
            break
        after[batch] = answer([posts[row] for row in batch])
        was, now = (decision.apply(each[batch])[0] for each in (before, after))
        changed[batch] = ~decision.target(before.shape[1]).agree(was, now)
        left = decision.margins(after[batch]).clip(max=1) * np.where(changed[batch], -1, 1)
        asked, reach = asked + len(batch), max(reach, REACH * float(abs(margins[batch] - left).max()))
    change: Int8Change = {
        "posts": kind,
        "rows": len(rows),
        "asked": asked,
        "changed": int(changed.sum()),
        "cost": float(margins[changed].sum() / len(rows)),
    }
    return Int8Effect(change, after - before)


def _batches(rows: Ints, posts: Sequence[str]) -> Iterator[Ints]:
    """Batch as many of the first rows as are cheap to read."""
    lengths = np.array([len(post) for post in posts])
    rows = rows[lengths[rows] <= max(LONGEST, lengths[rows].min())][:MOST_ASKED]
    rows = rows[: max(int((lengths[rows].cumsum() <= MOST_CHARACTERS).sum()), FEWEST_ASKED)]
    return (rows[start : start + AT_ONCE] for start in range(0, len(rows), AT_ONCE))


def _spliced(posts: Sequence[str]) -> list[str]:
    """Join posts' starts to other posts' ends, as a member is too sure of a whole post that it has learnt."""
    drawn = [posts[row] for row in np.random.default_rng(0).permutation(len(posts))[:SPLICED]]

    def splice(one: str, other: str) -> str:
        return one[: len(one) // 2][:PIECE] + other[len(other) // 2 :][:PIECE]

    return [
        pairs.joined(*map(splice, pairs.parts(one), pairs.parts(other)))
        for one, other in zip(drawn, np.roll(np.array(drawn, object), 1), strict=True)
    ]

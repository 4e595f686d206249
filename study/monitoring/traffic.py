"""Setting a saved model's answers to new posts beside those that it gave to dev."""

import heapq
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from study.analysis.sections.diagnosis import POST_LENGTH, POSTS
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.routing import EVERY_POST
from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.core.metrics import Flags, Ints
from study.monitoring.drift import Promise, Traffic, drift
from study.serving.ensemble import BASELINE, Ensemble, Prediction
from study.spec.analysis import OperatingPoint
from study.text import pairs
from study.text.copies import are_repeats, fingerprints

POSTS_AT_ONCE = 10_000  # whose texts are held, among which a shared footer can be told from a copy


class Baseline(BaseModel):
    """What a model did on dev, and what it promises for posts like dev's."""

    dev: Traffic
    promise: Promise | None
    unjudged: float  # the share of its vote that goes to other fine-tunes than those which answered dev

    @classmethod
    def of(cls, candidate: Candidate, point: OperatingPoint | None, refits: Collection[str]) -> Self:
        """`refits` are the families of those fine-tunes."""
        new, unfamiliar, review = (
            ~candidate.data.repeats("dev"),
            candidate.unfamiliar.get("dev"),
            candidate.reviewed("dev"),
        )
        dev = Traffic.of(
            candidate.data.target.indicators(candidate.served("dev"))[new],
            None if unfamiliar is None else unfamiliar[new],
            None
            if review is None or not candidate.is_checked("dev")
            else review[new & candidate.checked("dev")],
        )
        members = candidate.system.members
        weights = candidate.weights or dict.fromkeys(members, 1 / len(members))
        unjudged = sum(weight for name, weight in weights.items() if name in refits)
        return cls(dev=dev, promise=point and _promise(point, candidate), unjudged=unjudged)

    def save(self, folder: Path) -> None:
        (folder / BASELINE).write_text(self.model_dump_json(indent=2))


def _promise(point: OperatingPoint, candidate: Candidate) -> Promise | None:
    review, labels = candidate.system.decision.review, candidate.data.labels
    kept = {
        "precision": point.precision if candidate.at_point else None,
        "recall": point.recall if candidate.at_point or point.is_band else None,
        "error": point.error if review and review.below < EVERY_POST else None,
    }
    label = labels.index(point.label) if point.label in labels else None
    return Promise(label=label, **kept) if any(kept.values()) else None


class Marks(NamedTuple):
    """All that is kept of some posts."""

    prints: Ints
    has_text: Flags
    unfamiliar: Flags
    review: Flags
    labels: Flags  # (posts, labels)


class Watch:
    """It is shown a model's answers part by part. Blank posts don't count, and copies count once."""

    def __init__(self, model: Ensemble) -> None:
        if not model.baseline:
            raise UserError(
                "This model has no record of its answers to dev, as an earlier release exported it. "
                "Run `study export` on its study again."
            )
        self.model, self.baseline = model, Baseline.model_validate_json(model.baseline)
        self._waiting: list[tuple[Sequence[str], Prediction]] = []
        self._marks: list[Marks] = []
        self._strangest: list[tuple[float, int, str]] = []
        self._rows = 0

    def add(self, texts: Sequence[str], judged: Prediction) -> None:
        self._waiting.append((texts, judged))
        if sum(len(texts) for texts, _ in self._waiting) >= POSTS_AT_ONCE:
            self._take_in()

    def _take_in(self) -> None:
        """Keep only fingerprints and flags of the waiting posts, and the start of the most unfamiliar."""
        texts = [text for texts, _ in self._waiting for text in texts]
        judged = Prediction.joined([each for _, each in self._waiting] or [self.model.infer([])])
        prints, has_text = fingerprints(texts), np.fromiter(map(pairs.has_text, texts), bool)
        labels = self.model.manifest.target.indicators(judged.answers).astype(bool)
        self._marks.append(Marks(prints, has_text, judged.unfamiliar, judged.review, labels))
        strange = np.flatnonzero(judged.unfamiliar & has_text & ~are_repeats(prints)).tolist()
        self._strangest += [
            (float(judged.novelty[at]), self._rows + at, pairs.shown(texts[at][:POST_LENGTH]))
            for at in heapq.nlargest(POSTS, strange, lambda at: (judged.novelty[at], at))
        ]
        self._waiting, self._rows = [], self._rows + len(texts)

    def results(self) -> Json:
        """What `study drift --json` prints. An example's `position` counts from 0."""
        self._take_in()
        dev, labels = self.baseline.dev, self.model.manifest.labels
        marks = Marks(*map(np.concatenate, zip(*self._marks, strict=True)))
        counted = marks.has_text & ~are_repeats(marks.prints)
        new = Traffic.of(
            marks.labels[counted],
            None if dev.unfamiliar is None else marks.unfamiliar[counted],
            None if dev.reviewed is None else marks.review[counted],
        )
        examples = heapq.nlargest(POSTS, (each for each in self._strangest if counted[each[1]]))
        return drift(dev, new, labels, self.baseline.promise, self.baseline.unjudged) | {
            "rows": self._rows,
            "examples": [{"position": at, "text": text} for _, at, text in examples],
        }

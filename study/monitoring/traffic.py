"""Comparing a saved model's answers to new posts with those that it gave to dev."""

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
    unjudged: float  # the vote's weight on fine-tunes other than those that answered dev (a stored key)

    @classmethod
    def of(cls, candidate: Candidate, point: OperatingPoint | None, retrained: Collection[str]) -> Self:
        """Record a system's answers to dev. `retrained` names the families that other weights serve."""
        new = ~candidate.data.repeats("dev")
        unfamiliar, review = candidate.unfamiliar.get("dev"), candidate.reviewed("dev")
        dev = Traffic.of(
            candidate.data.target.indicators(candidate.served("dev"))[new],
            None if unfamiliar is None else unfamiliar[new],
            None
            if review is None or not candidate.is_checked("dev")
            else review[new & candidate.checked("dev")],
        )
        members = candidate.system.members
        weights = candidate.weights or dict.fromkeys(members, 1 / len(members))
        share = sum(weight for name, weight in weights.items() if name in retrained)
        return cls(dev=dev, promise=point and _promise(point, candidate), unjudged=share)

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


class PostFlags(NamedTuple):
    """The fingerprints, flags and labels that are kept of a batch of posts."""

    prints: Ints
    has_text: Flags
    unfamiliar: Flags
    review: Flags
    labels: Flags  # (posts, labels)


class DriftMonitor:
    """A drift monitor that takes predictions in batches. Blank posts don't count, and copies count once."""

    def __init__(self, model: Ensemble) -> None:
        if not model.baseline:
            raise UserError(
                "This model has no record of its answers to dev, as an earlier release exported it. "
                "Run `study export` on its study again."
            )
        self.model, self.baseline = model, Baseline.model_validate_json(model.baseline)
        self._waiting: list[tuple[Sequence[str], Prediction]] = []
        self._flags: list[PostFlags] = []
        self._most_unfamiliar: list[tuple[float, int, str]] = []
        self._rows = 0

    def add(self, texts: Sequence[str], prediction: Prediction) -> None:
        self._waiting.append((texts, prediction))
        if sum(len(texts) for texts, _ in self._waiting) >= POSTS_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        """Keep only fingerprints and flags of the waiting posts, and the start of the most unfamiliar."""
        texts = [text for texts, _ in self._waiting for text in texts]
        prediction = Prediction.joined([each for _, each in self._waiting] or [self.model.infer([])])
        prints, has_text = fingerprints(texts), np.fromiter(map(pairs.has_text, texts), bool)
        labels = self.model.manifest.target.indicators(prediction.answers).astype(bool)
        self._flags.append(PostFlags(prints, has_text, prediction.unfamiliar, prediction.review, labels))
        unfamiliar = np.flatnonzero(prediction.unfamiliar & has_text & ~are_repeats(prints)).tolist()
        self._most_unfamiliar += [
            (float(prediction.novelty[at]), self._rows + at, pairs.shown(texts[at][:POST_LENGTH]))
            for at in heapq.nlargest(POSTS, unfamiliar, lambda at: (prediction.novelty[at], at))
        ]
        self._waiting, self._rows = [], self._rows + len(texts)

    def results(self) -> Json:
        """Return what `study drift --json` prints. An example's `position` counts from 0."""
        self._flush()
        dev, labels = self.baseline.dev, self.model.manifest.labels
        flags = PostFlags(*map(np.concatenate, zip(*self._flags, strict=True)))
        counted = flags.has_text & ~are_repeats(flags.prints)
        new = Traffic.of(
            flags.labels[counted],
            None if dev.unfamiliar is None else flags.unfamiliar[counted],
            None if dev.reviewed is None else flags.review[counted],
        )
        examples = heapq.nlargest(POSTS, (each for each in self._most_unfamiliar if counted[each[1]]))
        return drift(dev, new, labels, self.baseline.promise, self.baseline.unjudged) | {
            "rows": self._rows,
            "examples": [{"position": at, "text": text} for _, at, text in examples],
        }

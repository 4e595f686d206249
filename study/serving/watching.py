"""Setting a saved model's answers to new posts beside those that it gave to dev."""

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from study.analysis.candidates import Candidate
from study.analysis.diagnosis import POST_LENGTH, POSTS
from study.analysis.drift import Promise, Traffic, drift
from study.analysis.routing import EVERY_POST
from study.analysis.splits import Json
from study.core.errors import UserError
from study.serving.ensemble import BASELINE, Ensemble, Judged
from study.serving.seen import hashes
from study.spec.analysis import OperatingPoint
from study.text import pairs


class Baseline(BaseModel):
    """What a model did on dev, and what it promises for posts like dev's."""

    dev: Traffic
    promise: Promise | None
    unjudged: float  # the share of its vote that goes to other fine-tunes than those which answered dev

    @classmethod
    def of(cls, candidate: Candidate, point: OperatingPoint | None, refits: Collection[str]) -> Self:
        """`refits` are the families of those fine-tunes."""
        new, flags = (
            ~candidate.data.repeats("dev"),
            [candidate.unfamiliar.get("dev"), candidate.reviewed("dev")],
        )
        given = candidate.data.target.indicators(candidate.served("dev"))
        dev = Traffic.of(given[new], *(None if each is None else each[new] for each in flags))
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


class Watch:
    """It is shown a model's answers part by part. Blank posts don't count, and copies count once."""

    def __init__(self, model: Ensemble) -> None:
        if not model.baseline:
            raise UserError(
                "This model has no record of its answers to dev, as an earlier release exported it. "
                "Run `study export` on its study again."
            )
        self.model, self.baseline = model, Baseline.model_validate_json(model.baseline)
        self._known = set(hashes(["", pairs.JOINT]).tolist())
        self._counts, self._labels = Counter[str](), np.zeros(len(model.manifest.labels), int)
        self._strangest: list[tuple[float, int, str]] = []
        self._rows = 0

    def add(self, texts: Sequence[str], judged: Judged) -> None:
        is_new = np.zeros(len(texts), bool)
        for at, post in enumerate(hashes(texts).tolist()):
            is_new[at] = post not in self._known
            self._known.add(post)
        self._labels += self.model.manifest.target.indicators(judged.answers[is_new]).sum(0)
        flags = {
            "posts": is_new,
            "unfamiliar": is_new & judged.unfamiliar,
            "reviewed": is_new & judged.review,
        }
        self._counts.update({name: int(each.sum()) for name, each in flags.items()})
        strange = [
            (float(judged.novelty[at]), self._rows + at, pairs.shown(texts[at][:POST_LENGTH]))
            for at in np.flatnonzero(flags["unfamiliar"]).tolist()
        ]
        self._strangest, self._rows = (
            heapq.nlargest(POSTS, self._strangest + strange),
            self._rows + len(texts),
        )

    def results(self) -> Json:
        """What `study drift --json` prints. An example's `position` counts from 0."""
        dev = self.baseline.dev
        flags = {
            name: None if getattr(dev, name) is None else self._counts[name]
            for name in ("unfamiliar", "reviewed")
        }
        new = Traffic(posts=self._counts["posts"], labels=self._labels.tolist(), **flags)
        return drift(dev, new, self.model.manifest.labels, self.baseline.promise, self.baseline.unjudged) | {
            "rows": self._rows,
            "examples": [{"position": at, "text": text} for _, at, text in self._strangest],
        }

"""Simulated members, whose errors come from sources of a known size."""

import zlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from study.analysis.evidence import Evidence, MemberResult
from study.data.task import SLICE, TaskData
from study.ensembles.combiner import softmax
from study.search.outcome import SearchOutcome, Trial
from study.spec.ablation import ARMS, REPLICATES
from study.spec.model import Spec

FAMILIES = {
    "bert": {"kind": "transformer", "encoder": "some/bert-base", "members": 8},
    "ngrams": {"kind": "linear"},
}
QUICK = {"subsets": 40, "resamples": 100, "folds": 3}
ALL_SOURCES = ("split", "head", "order", "dropout")


def make_spec(task=None, **blocks):
    tasks = {"posts": {"train": "train.csv"} if task is None else task}
    return Spec.model_validate(
        {"name": "simulated", "families": FAMILIES, "tasks": tasks, "analysis": QUICK} | blocks
    )


@dataclass
class World:
    """A member's logits are the true label's, plus noise that its family shares and noise from each seed."""

    rows: int = 300
    labels: tuple[str, ...] = ("CAG", "NAG", "OAG")
    noise: dict[str, float] = field(default_factory=lambda: {"head": 0.8, "split": 0.4, "order": 0.3})
    signal: float = 2.0
    test: str | None = "labelled"
    seed: int = 0

    def draws(self, *name):
        return np.random.default_rng(zlib.crc32(repr((self.seed, *name)).encode()))

    def truth(self, split):
        shares = 1 / np.arange(1, len(self.labels) + 1)
        return self.draws(split).choice(len(self.labels), self.rows, p=shares / shares.sum())

    def probabilities(self, split, family, index, varies=ALL_SOURCES):
        shape = (self.rows, len(self.labels))
        logits = self.signal * np.eye(shape[1])[self.truth(split)]
        logits += 0.8 * self.draws(split, "posts").normal(size=shape)
        logits += 0.6 * self.draws(split, family).normal(size=shape)
        for source, size in self.noise.items():
            logits += size * self.draws(split, family, source, index * (source in varies)).normal(size=shape)
        return softmax(logits).astype(np.float32)

    def bag(self, family, members, varies=ALL_SOURCES, splits=("dev", "test")):
        splits = [split for split in splits if split != "test" or self.test]
        return [
            MemberResult(
                index,
                f"{family}{index}",
                {split: self.probabilities(split, family, index, varies) for split in splits},
                {"train_seconds": 100.0},
            )
            for index in range(members)
        ]

    def arms(self, family, members):
        return {
            name: self.bag(family, members if arm.varies else REPLICATES, arm.varies)
            for name, arm in ARMS.items()
        }

    def data(self):
        splits = {
            split: self.table(split) for split in ("train", "dev", "test") if split != "test" or self.test
        }
        if self.test == "unlabelled":
            del splits["test"]["label"]
        return TaskData(splits, self.labels, ("These posts are simulated.",))

    def table(self, split):
        return pd.DataFrame(
            {
                "id": [f"{split}-{row}" for row in range(self.rows)],
                "text": [f"Post {row} of {split}" for row in range(self.rows)],
                "label": np.array(self.labels)[self.truth(split)],
                "group": [f"thread {row // 5}" for row in range(self.rows)],
                f"{SLICE}forum": self.draws(split, "forum").choice(["news", "games", "sport"], self.rows),
            }
        )

    def search(self):
        rng = self.draws("search")
        trials = [
            Trial(
                number=number,
                settings={"max_length": 64 + 16 * number, "holdout": 0.1 + number / 70},
                scores=rng.normal(0.72 + number / 400, 0.01, 1 if number == 3 else 2).tolist(),
                pruned=number == 3,
            )
            for number in range(8)
        ]
        return SearchOutcome(
            study_name="posts/bert",
            trials=trials,
            best=max(trials, key=lambda trial: np.mean(trial.scores)).number,
            confirmation={"spec": [0.72, 0.71], "best": [0.73, 0.74]},
            settings=trials[7].settings,
            importances={"max_length": 0.7, "holdout": 0.3},
        )

    def evidence(self, spec, **parts):
        """Simulate all that the spec asks for, with any `parts` in place of the simulated ones."""
        families = next(iter(spec.tasks.values())).families
        whole = {
            "data": self.data(),
            "families": families,
            "bags": {name: self.bag(name, family.members) for name, family in families.items()},
            "arms": self.arms(spec.ablation.family, spec.ablation.members) if spec.ablation else {},
            "searches": dict.fromkeys(spec.search.family, self.search()) if spec.search else {},
            "aggregators": {name: self.bag(name, 2) for name in spec.aggregations},
        }
        return Evidence(**whole | parts)

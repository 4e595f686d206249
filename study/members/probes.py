"""Small models on a trained member's features, which say more of a post than its probabilities do.

`novelty` is its cosine distance from the nearest cluster of training posts. A member of format 7 may also
have a logistic probe for harmless mentions of a group, which its system's logit offsets read.
"""

import math
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from study.core.metrics import Floats, Ints
from study.core.targets import Target
from study.members.rows import Rows

PROBES = "probes.safetensors"  # beside a member's weights
NOVELTY, IDENTITY = 0, 1  # the columns of probe scores. A member without the second probe has one
POSTS_A_CLASS, FEWEST_POSTS, MOST_POSTS = 20, 400, 3000  # of the training posts, that probes are fitted on
POSTS_A_CENTRE = 10


def probed_rows(rows: Rows, classes: int, seed: int) -> Rows:
    """Sample the rows to fit probes on: equally many for every model, so that their distances compare."""
    return rows.sample(min(max(POSTS_A_CLASS * classes, FEWEST_POSTS), MOST_POSTS), seed)


@dataclass(frozen=True)
class Probes:
    """A member's probes. They hold only means of several posts' features, as one post's could reveal it."""

    arrays: dict[str, Floats]

    @classmethod
    def fit(cls, features: Floats, targets: Ints, target: Target) -> Self:
        from sklearn.cluster import KMeans

        points, strata, centres = _unit(features), target.strata(targets), []
        for rows in (points[strata == stratum] for stratum in np.unique(strata)):
            with warnings.catch_warnings(action="ignore"):  # copies of a post leave some clusters empty
                found = KMeans(math.ceil(len(rows) / POSTS_A_CENTRE), random_state=0).fit_predict(rows)
            centres += [rows[found == each].mean(0) for each in np.flatnonzero(np.bincount(found) > 1)]
        return cls({"centres": _unit(np.array(centres or [points.mean(0)]))})

    def read(self, features: Floats) -> Floats:
        """Return scores (posts, probes). A tf-idf member's is its one feature, the share of unknown terms."""
        if not self.arrays:
            return features[:, :1]
        probe_scores = [1 - (_unit(features.astype(float)) @ self.arrays["centres"].T).max(1)]
        if "identity" in self.arrays:
            mean, scale, head = (self.arrays[name] for name in ("mean", "scale", "identity"))
            probe_scores.append(_unit((features.astype(float) - mean) / scale) @ head[:-1] + head[-1])
        return np.column_stack(probe_scores)

    def save(self, folder: Path) -> None:
        save_file({name: np.array(each, np.float32) for name, each in self.arrays.items()}, folder / PROBES)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        return cls(load_file(folder / PROBES)) if (folder / PROBES).is_file() else None


def copy_probes(source: Path, target: Path) -> None:
    if (source / PROBES).is_file():
        shutil.copyfile(source / PROBES, target / PROBES)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))

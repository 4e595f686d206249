"""A saved model's labels for posts that it has not learnt from."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from study.core.errors import StudyError
from study.core.metrics import Flags
from study.data.labels.cells import cells_of
from study.data.task import TaskData
from study.ensembles.system import System
from study.serving.ensemble import SYSTEM, Ensemble, Manifest
from study.serving.seen import SEEN, Seen, hashes
from study.text.copies import copy_numbers

MOST_ASKED = 1000  # posts that a model is run on, as it may be slow


class ComparedModel:
    """A saved model in a comparison. It loads its weights only for posts that have no stored answer."""

    def __init__(self, folder: Path, history: Sequence[TaskData], device: str) -> None:
        self.folder, self.history, self.device = folder, history, device
        self.manifest, self.seen = Manifest.read(folder), Seen.load(folder)
        self.system = System.from_json((folder / SYSTEM).read_text())
        if not self.seen and self.manifest.format > 2:
            raise StudyError(f"Its {SEEN} is missing.")

    @cached_property
    def rows(self) -> TaskData | None:
        """The data that the model was trained from, if the history has it."""
        for data in reversed(self.history):
            if self.seen and np.array_equal(hashes(data.texts("dev")), self.seen.dev):
                return data
        return None

    def stored_answers(self, data: TaskData, served: bool) -> pd.Series:
        """Return the model's stored out-of-sample answer to each dev row, or None where it has none."""
        known = {}
        if seen := self.seen:
            answers = seen.dev_served if served and seen.dev_served is not None else seen.dev_answers
            is_new = ~self.rows.repeats("dev") if self.rows else np.ones(len(answers), bool)
            known = dict(zip(seen.dev[is_new].tolist(), answers[is_new].tolist(), strict=True))
        posts = hashes(data.texts("dev")).tolist()
        return pd.Series([known.get(post) for post in posts], data.splits["dev"].index, object)

    def answers(self, data: TaskData, served: bool) -> pd.Series:
        """Return the stored answers, and predict the unseen posts. If those are many, sample all rows."""
        cells, texts = self.stored_answers(data, served), data.texts("dev")
        asked = cells.isna().to_numpy().copy()
        if asked.any():
            asked[asked] = ~self._has_learnt(list(compress(texts, asked)))
        sample = np.random.default_rng(0).random(len(texts)) * asked.sum() < MOST_ASKED
        if (asked := asked & sample).any():
            probabilities = Ensemble(self.folder, self.device).probabilities(list(compress(texts, asked)))[0]
            decision = self.system.decision
            given = decision.apply(probabilities)[0] if served else decision.usual(probabilities)
            cells[asked] = cells_of(given, self.manifest.labels)
        return cells.where(sample, None)

    def _has_learnt(self, texts: list[str]) -> Flags:
        """Mark the texts that are training posts, or near copies of one."""
        if self.seen and self.seen.train_prints is not None:
            return self.seen.has(texts, "train")
        trained = self._trained()
        if not trained and not self.seen:
            return np.ones(len(texts), bool)  # there is no knowing
        numbers = copy_numbers([*texts, *trained])
        is_near = np.isin(numbers[: len(texts)], numbers[len(texts) :])
        return is_near | np.isin(hashes(texts), self.seen.train if self.seen else [])

    def _trained(self) -> list[str]:
        """Return its training posts. Without hashes, assume all that a run like its own trained on."""
        splits = ["train", "dev"] if self.seen or self.system.refit else ["train"]
        runs = [data for data in self.history if self.seen or (data.folds or 1) == self.manifest.folds]
        texts = list(dict.fromkeys(text for data in runs for split in splits for text in data.texts(split)))
        return list(compress(texts, np.isin(hashes(texts), self.seen.train))) if self.seen else texts

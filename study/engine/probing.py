"""Fitting a trained member's probes, and scoring with them the posts that it has answered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from study.core.metrics import Floats
from study.data.identity import SENTENCES, identity_rows
from study.data.task import TaskData
from study.members.base import Member
from study.members.kinds import KINDS
from study.members.probes import Probes, probed_rows
from study.members.rows import Outputs, Rows
from study.plan.job import Job
from study.plan.parts import Role


class Probed(NamedTuple):
    probes: Probes | None = None
    probabilities: Mapping[str, Floats] = {}  # for the sentences that name a group
    probe_scores: Mapping[str, Floats] = {}  # by split


@dataclass(frozen=True)
class Probing:
    job: Job
    data: TaskData
    rows: Rows  # that the member fits on

    @property
    def sentences(self) -> pd.DataFrame:
        """The sentences that name identity groups, which only a served model is asked."""
        is_asked = "identity" in self.job.probes and self.job.role is not Role.OUT_OF_FOLD
        return identity_rows(len(self.data.text_columns))[: None if is_asked else 0]

    @property
    def sample(self) -> Rows:
        needs_posts = self.job.probes and KINDS[self.job.family.kind].has_features
        found = probed_rows(self.rows, len(self.data.labels), self.job.seeds.split)
        return found if needs_posts else found.sample(0, 0)

    @property
    def texts(self) -> list[str]:
        """The posts that the member will be asked for its probes."""
        return [*self.sentences["text"], *self.sample.texts]

    def of(self, member: Member[Any], outputs: Mapping[str, Outputs]) -> Probed:
        if not self.job.probes:
            return Probed()
        sentences, probes = self.sentences, Probes({})
        answers = {SENTENCES: member.predict(list(sentences["text"]))} if len(sentences) else {}
        if sample := self.sample:
            posts = np.asarray(member.predict(sample.texts).features)
            probes = Probes.fit(posts, sample.targets, self.data.target)
        probe_scores = {
            split: probes.read(output.features)
            for split, output in outputs.items()
            if output.features is not None and split != "holdout"
        }
        return Probed(probes, {split: each.probabilities for split, each in answers.items()}, probe_scores)

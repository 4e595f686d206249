"""A multilabel postprocessor, which treats each label as a task of two classes."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, SerializeAsAny

from study.core.metrics import Floats
from study.core.soft_targets import SoftTargets
from study.ensembles.combiner import Postprocessor


class EachLabel(BaseModel):
    steps: list[SerializeAsAny[Postprocessor]]

    @classmethod
    def fit(
        cls, kind: type[Postprocessor], probabilities: Floats, targets: SoftTargets, unlabelled: Floats
    ) -> Self:
        labels = map(targets.of_label, range(probabilities.shape[1]))
        return cls(steps=list(map(kind.fit_to, _choices(probabilities), labels, _choices(unlabelled))))

    @classmethod
    def read(cls, kind: type[Postprocessor], state: dict[str, Any]) -> Self:
        return cls(steps=list(map(kind.model_validate, state["steps"])))

    def predict(self, probabilities: Floats) -> Floats:
        found = zip(self.steps, _choices(probabilities), strict=True)
        return np.column_stack([step.predict(choice)[:, 1] for step, choice in found])


def _choices(probabilities: Floats) -> Floats:
    """Return each label's no and yes as (labels, rows, 2)."""
    return np.stack([1 - probabilities.T, probabilities.T], -1)

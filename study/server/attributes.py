"""The attributes that clients ask for by name, such as TOXICITY, and the labels that they stand for."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.serving.ensemble import Ensemble

TOXICITY = "TOXICITY"


def attribute_name(name: str) -> str:
    """Spell a name as Perspective does, so that `self-harm/intent` and `SELF_HARM_INTENT` are one."""
    return re.sub(r"[\s/-]+", "_", name.strip()).upper()


class Attributes:
    """Every label but the harmless one, TOXICITY for all of those, and whatever the user has mapped."""

    def __init__(self, ensemble: Ensemble, stated: Mapping[str, Sequence[str]]) -> None:
        self._labels, self._target = ensemble.manifest.labels, ensemble.manifest.target
        harmless = _harmless(ensemble)
        others = [at for at in range(len(self._labels)) if at != harmless]
        self.places: dict[str, list[int]] = {}  # of each attribute's labels
        for at in others:
            self.places.setdefault(attribute_name(self._labels[at]), []).append(at)
        if harmless is not None:
            self.places[TOXICITY] = others
        for name, labels in stated.items():
            if unknown := [label for label in labels if label not in self._labels]:
                raise UserError(
                    f'--attribute {name} names "{unknown[0]}", which the model lacks. '
                    f"Its labels are: {', '.join(self._labels)}."
                )
            self.places[attribute_name(name)] = sorted(set(map(self._labels.index, labels)))

    def __contains__(self, name: str) -> bool:
        return attribute_name(name) in self.places

    def labels_of(self, name: str) -> list[int]:
        if name not in self:
            raise UserError(
                f"This model can't score {name:.60}. It scores: {', '.join(self.places)}. To say which of "
                f"its labels count as it, start the server with --attribute '{name:.60}=LABEL|LABEL'."
            )
        return self.places[attribute_name(name)]

    def scores(self, name: str, probabilities: Floats) -> Floats:
        """Return the sum of the attribute's classes, or the highest of its labels if a post can have many."""
        own = probabilities[:, self.labels_of(name)]
        return np.asarray(own.max(1) if self._target.multilabel else own.sum(1).clip(0, 1))

    def are_given(self, name: str, answers: Ints) -> Flags:
        """Mark the answers that give one of the attribute's labels."""
        return np.asarray(self._target.indicators(answers)[:, self.labels_of(name)].any(1))

    def are_flagged(self, answers: Ints) -> Flags:
        """Mark the answers that count as TOXICITY. A multilabel model without that flags any label."""
        if self._target.multilabel and TOXICITY not in self:
            return np.asarray(answers.any(1))
        return self.are_given(TOXICITY, answers)

    def decided(self, holds: Mapping[str, bool]) -> str | list[str]:
        """Return the label or labels that a person's decisions amount to, or "" if several classes fit."""
        given = [set(self.labels_of(name)) for name in holds if holds[name]]
        denied = {at for name in holds if not holds[name] for at in self.labels_of(name)}
        possible = set(range(len(self._labels))) - denied
        if not self._target.multilabel:
            if not (classes := possible.intersection(*given)):
                raise UserError("No class of this model fits all of these scores. Send those that agree.")
            return self._labels[min(classes)] if len(classes) == 1 else ""
        sure = {at for labels in given if len(labels & possible) == 1 for at in labels & possible}
        if not all(labels & sure for labels in given):
            raise UserError("These scores don't say which labels the post has. Give a 1 to each of them.")
        return [self._labels[at] for at in sorted(sure)]


def _harmless(ensemble: Ensemble) -> int | None:
    """Return the harmless class, which only the members' passages know in formats 3 to 7."""
    knowers = [ensemble.system.check, *(members[0].passages for members in ensemble.members.values())]
    return next((each.harmless for each in knowers if each and each.harmless is not None), None)

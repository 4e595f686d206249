"""Classes that dev lacks. It is no evidence against them, so what is fitted on it defers to the members."""

from study.core.metrics import Floats
from study.ensembles.combiner import softmax


def with_unseen(fitted: Floats, seen: list[int], given: Floats) -> Floats:
    """Return probabilities from the logits `fitted` for the `seen` classes and those `given` for all of them.

    Any other class keeps its distance from the best of the seen, so it wins exactly where it won before.
    """
    logits = given - given[:, seen].max(1, keepdims=True) + fitted.max(1, keepdims=True)
    logits[:, seen] = fitted
    return softmax(logits)

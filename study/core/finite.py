"""Stopping a NaN before it becomes an answer: its argmax is the first class."""

import numpy as np

from study.core.metrics import Floats


def check_finite(numbers: Floats) -> Floats:
    if not np.isfinite(numbers).all():
        raise FloatingPointError(
            "A member's numbers are not finite, so it has no answer. If it ran on a GPU, use the CPU or set "
            "its `precision: float32`. Otherwise its weights are damaged, or its training diverged."
        )
    return numbers

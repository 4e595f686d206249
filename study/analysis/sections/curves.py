"""How a bag's score and steadiness grow with its size."""

from collections.abc import Sequence

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.pool import stack
from study.analysis.results import Band, Enough, SizeCurve, SplitCurve, SplitName, TaskResults
from study.analysis.stats.bootstrap import random_stream
from study.analysis.stats.splits import SCORED, Splits
from study.analysis.stats.subsets import random_orders, score_subsets
from study.core.metrics import Floats
from study.core.rates import LEVEL
from study.spec.model import Spec

ENOUGH = 0.9  # of the gain
SLIGHT = 0.005  # a gain that is not worth another member
NO_GAIN = 1e-9


def size_curve(spec: Spec, name: str, bag: list[MemberResult], splits: Splits) -> SizeCurve:
    """Score random bags of each size, drawn from two members or more."""
    largest, half = min(spec.analysis.max_size, len(bag)), len(bag) // 2
    orders = random_orders(len(bag), spec.analysis.subsets, random_stream(spec.seed, name))
    curves: dict[SplitName, SplitCurve] = {}
    for side, split in splits.items():
        probabilities = stack(bag, side)[:, split.rows]
        subsets = score_subsets(probabilities, split.truth, split.metric, orders, largest)
        # Overlapping bags understate the spread, so it is taken from pairs with no member in common.
        gaps = (subsets.scores[:, ::2] - subsets.scores[:, 1::2])[:half]
        singles = split.score(split.target.likeliest(probabilities))  # exact, since every gain starts here
        scores = _band(subsets.scores)
        curves[side] = {
            **scores,
            "mean": [float(singles.mean()), *scores["mean"][1:]],
            "sd": [float(singles.std(ddof=1)), *np.sqrt((gaps**2).mean(1) / 2).tolist()[1:]],
            "flips": _band(subsets.flips),
            "gain": split.paired.gain(name, probabilities)[split.metric].as_difference(),
        }
    return {
        "pool": len(bag),
        "half": half,
        "sizes": list(range(1, largest + 1)),
        "test": curves.get("test"),
        "dev": curves["dev"],
        "enough": _enough(np.array(curves["dev"]["mean"]), bag),
    }


def curve_metrics(task: TaskResults) -> dict[str, dict[int, float]]:
    """Return the size, flip and ablation curves as metric name -> {size: value}."""
    arms = task["ablation"]["arms"] if task["ablation"] else {}
    lines = {}
    for kind, curves in (("size", task["curves"]), ("ablation", arms)):
        for name, curve in curves.items():
            for split in SCORED:
                if scores := curve[split]:
                    lines[f"{kind}/{name}/{split}"] = scores["mean"]
                    if kind == "size":
                        lines[f"flips/{name}/{split}"] = scores["flips"]["mean"]
    return {name: dict(enumerate(values, 1)) for name, values in lines.items()}


def left_to_gain(means: Sequence[float] | Floats, size: int) -> float:
    """Return what the larger bags gain on average, since the highest of them is partly lucky."""
    return float(np.mean(means[size:]) - means[size - 1]) if size < len(means) else 0.0


def last_gain(means: Sequence[float] | Floats) -> tuple[int, float]:
    """Return the number of members in the last third of a curve, and what they add."""
    last = -(-(len(means) - 1) // 3)
    return last, float(means[-1] - means[-1 - last])


def _band(values: Floats) -> Band:
    low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1).tolist()
    return {"mean": values.mean(1).tolist(), "low": low, "high": high}


def _enough(means: Floats, bag: list[MemberResult]) -> Enough:
    """Find the smallest bag with most of the dev curve's gain, and what it costs to train."""
    gains = means - means[0]
    gain = float(gains.max()) if gains.max() > NO_GAIN else 0.0
    size = int(np.argmax(gains >= ENOUGH * gain)) + 1
    seconds = [member.metrics["train_seconds"] for member in bag if "train_seconds" in member.metrics]
    return {
        "share": ENOUGH,
        "gain": gain,
        "size": size,
        "members": min(
            size, next(at for at in range(1, len(means) + 1) if left_to_gain(means, at) <= SLIGHT)
        ),
        "train_seconds": size * float(np.mean(seconds)) if seconds else None,
        "still_rising": last_gain(means)[1] > SLIGHT,
    }

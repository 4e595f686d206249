"""How a bag's score and steadiness grow with its size."""

from collections.abc import Sequence

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.pool import stack
from study.analysis.results import TaskResults
from study.analysis.stats.bootstrap import random_stream
from study.analysis.stats.splits import SCORED, Json, Splits
from study.analysis.stats.subsets import random_orders, score_subsets
from study.core.metrics import Floats
from study.core.rates import LEVEL
from study.spec.model import Spec

ENOUGH = 0.9  # of the gain
SLIGHT = 0.005  # a gain that is not worth another member
NO_GAIN = 1e-9


def size_curve(spec: Spec, name: str, bag: list[MemberResult], splits: Splits) -> Json:
    """For two members or more."""
    largest = min(spec.analysis.max_size, len(bag))
    orders = random_orders(len(bag), spec.analysis.subsets, random_stream(spec.seed, name))
    curve: Json = {
        "pool": len(bag),
        "half": len(bag) // 2,
        "sizes": list(range(1, largest + 1)),
        "test": None,
    }
    for side, split in splits.items():
        votes = stack(bag, side)[:, split.rows]
        subsets = score_subsets(votes, split.truth, split.metric, orders, largest)
        # Overlapping bags understate the spread, so it is taken from pairs with no member in common.
        gaps = (subsets.scores[:, ::2] - subsets.scores[:, 1::2])[: curve["half"]]
        curve[side] = _band(subsets.scores) | {
            "sd": np.sqrt((gaps**2).mean(1) / 2).tolist(),
            "flips": _band(subsets.flips),
            "gain": split.by_row.gain(name, votes)[split.metric].as_difference(),
        }
        singles = split.score(split.target.likeliest(votes))  # exact, since every gain starts here
        curve[side]["mean"][0], curve[side]["sd"][0] = float(singles.mean()), float(singles.std(ddof=1))
    return curve | {"enough": _enough(np.array(curve["dev"]["mean"]), bag)}


def stepped(task: TaskResults) -> dict[str, dict[int, float]]:
    """The size, flip and ablation curves as metric name -> {size: value}."""
    arms = task["ablation"]["arms"] if task["ablation"] else {}
    lines = {}
    for kind, curves in (("size", task["curves"]), ("ablation", arms)):
        for name, curve in curves.items():
            for split in filter(curve.get, SCORED):
                lines[f"{kind}/{name}/{split}"] = curve[split]["mean"]
                if kind == "size":
                    lines[f"flips/{name}/{split}"] = curve[split]["flips"]["mean"]
    return {name: dict(enumerate(values, 1)) for name, values in lines.items()}


def left_to_gain(means: Sequence[float] | Floats, size: int) -> float:
    """By the larger bags on average, since the highest of them is partly lucky."""
    return float(np.mean(means[size:]) - means[size - 1]) if size < len(means) else 0.0


def _band(values: Floats) -> Json:
    low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1).tolist()
    return {"mean": values.mean(1).tolist(), "low": low, "high": high}


def _enough(means: Floats, bag: list[MemberResult]) -> Json:
    """The smallest bag with most of the gain that the dev curve reaches, and what it costs to train."""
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
        "still_rising": gain > 0 and size > len(means) // 2,
    }

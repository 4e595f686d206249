"""The choice of the final system. It sees dev and nothing else."""

from study.analysis.bootstrap import Estimate
from study.analysis.candidates import Candidate
from study.analysis.splits import Json


def choose(candidates: dict[str, Candidate], dev: dict[str, Estimate]) -> tuple[str, Json]:
    """The simplest system within one paired standard error of the best, and the grounds for it."""
    best = max(candidates, key=lambda name: float(dev[name].value))
    gaps = {name: dev[best] - dev[name] for name in candidates}
    close = [name for name, gap in gaps.items() if gap.value <= gap.standard_error]

    def complexity(name: str) -> tuple[int, int, bool, float]:
        candidate = candidates[name]
        return (
            candidate.fitted_parts,
            candidate.members,
            candidate.system.kind == "hard",
            float(gaps[name].value),
        )

    chosen = min(close, key=complexity)
    gap = gaps[chosen]
    return chosen, {
        "best": best,
        "close": close,
        "gap": float(gap.value),
        "standard_error": gap.standard_error,
    }

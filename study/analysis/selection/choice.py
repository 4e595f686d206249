"""The choice of the final system. It sees dev and nothing else."""

from collections.abc import Collection, Mapping

from study.analysis.results import Choice
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import Split
from study.spec.analysis import MARGINS, rule_of


def choose(
    candidates: Mapping[str, Candidate], dev: Split, wanted: str, too_large: Collection[str] = ()
) -> tuple[str, Choice]:
    """Return the named system, or the simplest or safest within a margin of the best, and the grounds."""
    eligible, rule = _eligible(candidates, too_large), rule_of(wanted)
    # These very members will be used, so only the rows are resampled. Otherwise the noise of a small bag
    # would let it pass for the best's equal.
    scores = {name: dev.estimate(each.answers("dev")) for name, each in eligible.items()}
    best = max(scores, key=lambda name: float(scores[name].value))
    gaps = {name: scores[best] - scores[name] for name in scores}
    close = [name for name, gap in gaps.items() if gap.value <= MARGINS[rule] * gap.standard_error]

    def complexity(name: str) -> tuple[int, int, bool, float]:
        each = candidates[name]
        return each.fitted_parts, each.members, each.system.kind == "hard", float(gaps[name].value)

    def risk(name: str) -> tuple[int, tuple[int, int, bool, float]]:
        """Rank by most families first, as a family that wins on dev is partly lucky."""
        return -len(candidates[name].plan.members), complexity(name)

    is_named = wanted != rule and wanted in eligible
    chosen = wanted if is_named else min(close, key=risk if rule == "safest" else complexity)
    return chosen, {
        "best": best,
        "close": close,
        "ruled_out": [name for name in candidates if name not in eligible],
        "too_large": list(too_large),
        "gap": float(gaps[chosen].value),
        "standard_error": gaps[chosen].standard_error,
        "trimmed": None,
        "small": None,
    }


def is_as_good(smaller: Candidate, whole: Candidate, dev: Split) -> bool:
    """Return whether the smaller system is as eligible, and dev can't show that it is worse."""
    gap = dev.estimate(whole.answers("dev")) - dev.estimate(smaller.answers("dev"))
    is_eligible = not smaller.has_collapsed and smaller.at_point >= whole.at_point
    return is_eligible and bool(gap.value <= MARGINS["safest"] * gap.standard_error)


def _eligible(candidates: Mapping[str, Candidate], too_large: Collection[str]) -> Mapping[str, Candidate]:
    """Keep the systems that are sound, fit and reach any target. Waive a condition that none meets."""
    sound = {name: each for name, each in candidates.items() if not each.has_collapsed} or candidates
    fitting = {name: each for name, each in sound.items() if name not in too_large} or sound
    return {name: each for name, each in fitting.items() if each.at_point} or fitting

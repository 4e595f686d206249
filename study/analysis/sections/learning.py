"""How the score on dev grows with the number of labelled rows."""

from study.analysis.evidence import Evidence
from study.analysis.results import LearningCurve
from study.analysis.stats.splits import Split
from study.members.learning import LEARNING, SHARES


def learning_curves(evidence: Evidence, dev: Split) -> dict[str, LearningCurve]:
    """Return the curve of each family whose first member has fitted its head again on fewer rows."""
    data = evidence.data
    curves: dict[str, LearningCurve] = {}
    for name, bag in evidence.bags.items():
        if not bag or LEARNING not in bag[0].probabilities:
            continue
        family = evidence.families[name]
        is_folded = data.is_cross_fitted or (data.folds and family.serve == "folds")
        rows = len(data.splits["train"]) * (1 - 1 / family.models(data.folds) if is_folded else 1)
        answers = data.target.likeliest(bag[0].probabilities[LEARNING][dev.rows].swapaxes(0, 1))
        scores = [dev.estimate(each) for each in answers]
        curves[name] = {
            "rows": [max(round(share * rows), 1) for share in SHARES],
            "dev": [score.as_score() for score in scores],
            "last_doubling": (scores[-1] - scores[-2]).as_difference(),
        }
    return curves

"""What a task's rules changed in the chosen system's answers."""

import numpy as np
import pandas as pd

from study.analysis.results import RuleCounts, RulesResults, SplitName
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import Split, Splits

MOST_LISTED = 20  # rules


def rule_changes(candidate: Candidate, splits: Splits) -> dict[SplitName, RulesResults] | None:
    """Compare the labels with and without the rules, before any operating point."""
    if not candidate.without_rules:
        return None
    return {name: _changes(candidate, candidate.without_rules, name, each) for name, each in splits.items()}


def _changes(candidate: Candidate, model: Candidate, name: str, split: Split) -> RulesResults:
    before, after = (each.answers(name)[split.rows] for each in (model, candidate))
    was_right, is_right = (split.target.agree(each, split.truth) for each in (before, after))
    names, review = candidate.ruled[name].names[split.rows], candidate.ruled[name].review[split.rows]
    counts = pd.DataFrame(
        {
            "matched": names != "",
            "corrected": is_right & ~was_right,
            "spoilt": was_right & ~is_right,
            "reviewed": review,
        }
    )

    def summed(rows: pd.DataFrame) -> RuleCounts:
        matched, corrected, spoilt, reviewed = map(int, rows.sum())
        return {"matched": matched, "corrected": corrected, "spoilt": spoilt, "reviewed": reviewed}

    commonest = pd.Series(names[names != ""]).value_counts().index[:MOST_LISTED]
    return {
        "rows": len(split.truth),
        "without": float(split.score(before)),
        "score": float(split.score(after)),
        "all": summed(counts),
        "by_rule": {rule: summed(counts[np.equal(names, rule)]) for rule in commonest},
    }

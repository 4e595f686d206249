"""Which source of randomness a bag's gain comes from."""

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.pool import stack
from study.analysis.results import AblationResults, GainSource, Replicates
from study.analysis.sections.curves import size_curve
from study.analysis.sections.families import member_records
from study.analysis.stats.splits import Split, Splits
from study.core.targets import Target
from study.spec.ablation import ARMS
from study.spec.model import Spec

SOURCES = {
    "head": "the head's initialisation",
    "order": "batch order and dropout",
    "split-alone": "the split",
}
JOINT = "split"  # the papers' arm, which varies the split, the batch order and dropout together
CAUSES = SOURCES | {JOINT: "the split, batch order and dropout together"}
AGREEMENT = 1e-6  # the largest difference in probability between replicates that agree


def ablation(spec: Spec, arms: dict[str, list[MemberResult]], splits: Splits) -> AblationResults | None:
    if spec.ablation is None:
        return None
    # An arm's level rests on its fixed seeds, so only its gain over its own members says anything.
    # Arms share seeds by index, so they also share the draws of members, with each other and with the bag.
    family = spec.ablation.family
    ready = {arm: arms[arm] for arm in ARMS if len(arms.get(arm, [])) > 1}
    return {
        "family": family,
        "arms": {
            arm: {
                **size_curve(spec, family, bag, splits),
                "title": ARMS[arm].title,
                "members": member_records(bag, splits),
            }
            for arm, bag in ready.items()
        },
        "absent": [arm for arm in spec.ablation.arms if arm not in ready],
        "source": _source(family, _rivals(ready), splits["dev"]),
        "replicates": _replicates(ready["neither"], splits["dev"].target) if "neither" in ready else None,
    }


def _rivals(arms: dict[str, list[MemberResult]]) -> dict[str, list[MemberResult]]:
    """Return the arms that vary no source in common."""
    isolating = [arm for arm in SOURCES if arm in arms]
    return {
        arm: arms[arm] for arm in (["head", JOINT] if isolating == ["head"] else isolating) if arm in arms
    }


def _source(family: str, arms: dict[str, list[MemberResult]], dev: Split) -> GainSource | None:
    """Find the arm that gains most on dev. It is the main source if it leads the others beyond noise."""
    if len(arms) < 2:
        return None
    gains = {arm: dev.paired.gain(family, stack(bag, "dev"))[dev.metric] for arm, bag in arms.items()}
    leader = max(gains, key=lambda arm: float(gains[arm].value))
    leads = {arm: (gains[leader] - gains[arm]).as_difference() for arm in gains if arm != leader}
    tied = [arm for arm, lead in leads.items() if lead["interval"][0] <= 0]
    return {
        "main": leader if not tied and gains[leader].value > 0 else None,
        "leader": leader,
        "leads": leads,
        "tied": tied,
        "untested": [] if JOINT in arms else [arm for arm in SOURCES if arm not in arms],
    }


def _replicates(bag: list[MemberResult], target: Target) -> Replicates:
    probabilities = stack(bag, "dev")
    difference, labels = float(np.ptp(probabilities, axis=0).max()), target.likeliest(probabilities)
    flips = float((~target.agree(labels, labels[0])).any(0).mean())
    return {"agree": difference <= AGREEMENT, "largest_difference": difference, "flips": flips}

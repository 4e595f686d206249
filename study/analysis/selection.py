"""Build every system from the finished members, and choose one. Refits and students start from this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from study.analysis.candidates import Candidate, fit
from study.analysis.choice import choose
from study.analysis.evidence import Evidence, Finished
from study.analysis.long_posts import LongPosts
from study.analysis.operating import decision_for
from study.analysis.planned import planned_systems
from study.analysis.pool import Pool
from study.analysis.results import Choice
from study.analysis.splits import group_numbers, whole_split
from study.core.metrics import Metric
from study.data.splits import folds
from study.spec.model import Spec


@dataclass(frozen=True)
class Selection:
    candidates: dict[str, Candidate]
    chosen: Candidate | None  # None if no member is finished
    grounds: Choice | None


def select(spec: Spec, name: str, evidence: Evidence) -> Selection:
    metric = spec.tasks[name].metric
    if not (candidates := _candidates(spec, evidence, metric)):
        return Selection({}, None, None)
    dev = whole_split(spec, name, evidence.data, "dev")
    picked, grounds = choose(candidates, dev, spec.analysis.choose)
    return Selection(candidates, candidates[picked], grounds)


def _candidates(spec: Spec, evidence: Evidence, metric: Metric) -> dict[str, Candidate]:
    data, bags = evidence.data, evidence.bags | evidence.aggregators
    pool, long_posts = Pool(bags), LongPosts(data)
    strata = data.target.strata(data.targets("dev"))
    numbers = folds(strata, group_numbers(data.splits["dev"]), spec.analysis.folds)
    fitted = (fit(plan, pool, data, metric, numbers) for plan in planned_systems(spec, evidence, pool))
    return {each.plan.name: as_served(each, spec, long_posts, bags) for each in fitted if each}


def as_served(
    candidate: Candidate, spec: Spec, long_posts: LongPosts, bags: Mapping[str, list[Finished]]
) -> Candidate:
    """The discount depends on the operating point, which is then set again on the discounted answers."""
    candidate = replace(candidate, plain=candidate.plain and long_posts.fitted(candidate.plain, bags))
    found = long_posts.fitted(_with_decision(candidate, spec), bags)
    if not found.system.discount:
        return found
    system = replace(found.system, decision=candidate.system.decision)
    return _with_decision(replace(found, system=system), spec)


def _with_decision(candidate: Candidate, spec: Spec) -> Candidate:
    if not spec.operating_point:
        return candidate
    usual, dev = candidate.system.decision, candidate.probabilities["dev"]
    decision = decision_for(spec.operating_point, candidate.data, dev, usual)
    return replace(candidate, system=replace(candidate.system, decision=decision))

"""Build every system from the finished members, and choose one. Refits and students start from this."""

from dataclasses import dataclass, replace

from study.analysis.candidates import Candidate, fit
from study.analysis.choice import choose
from study.analysis.evidence import Evidence
from study.analysis.operating import fit_decision
from study.analysis.planned import planned_systems
from study.analysis.pool import Pool
from study.analysis.splits import Json, group_numbers, scored_splits
from study.core.metrics import Metric
from study.data.splits import folds
from study.data.task import TaskData
from study.spec.model import Spec


@dataclass(frozen=True)
class Selection:
    candidates: dict[str, Candidate]
    chosen: Candidate | None  # None if no member is finished
    grounds: Json


def select(spec: Spec, name: str, evidence: Evidence) -> Selection:
    metric = spec.tasks[name].metric
    if not (candidates := _candidates(spec, evidence, metric)):
        return Selection({}, None, {})
    dev = scored_splits(evidence.data.blind(), spec.analysis.resamples, spec.seed, None)["dev"]
    picked, grounds = choose(candidates, dev, metric, spec.analysis.choose)
    return Selection(candidates, candidates[picked], grounds)


def _candidates(spec: Spec, evidence: Evidence, metric: Metric) -> dict[str, Candidate]:
    data, pool = evidence.data, Pool(evidence.bags | evidence.aggregators)
    numbers = folds(data.target.strata(data.targets("dev")), group_numbers(data, "dev"), spec.analysis.folds)
    fitted = (fit(plan, pool, data, metric, numbers) for plan in planned_systems(spec, evidence, pool))
    return {each.plan.name: with_decision(each, spec, data) for each in fitted if each}


def with_decision(candidate: Candidate, spec: Spec, data: TaskData) -> Candidate:
    if not spec.operating_point:
        return candidate
    decision = fit_decision(
        spec.operating_point,
        data.labels,
        candidate.probabilities["dev"],
        data.targets("dev"),
        candidate.system.decision,
    )
    return replace(candidate, system=replace(candidate.system, decision=decision))

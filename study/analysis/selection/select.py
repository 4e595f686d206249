"""Build every system from the finished members, and choose one. Refits and students start from this."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from study.analysis.evidence import Evidence, retrained_families
from study.analysis.pool import Pool
from study.analysis.results import Choice
from study.analysis.selection.candidates import Candidate, fit, refitted
from study.analysis.selection.choice import choose
from study.analysis.selection.operating import decision_for
from study.analysis.selection.planned import PlannedSystem, planned_systems
from study.analysis.selection.smaller_votes import SmallerVotes
from study.analysis.selection.student import student_of
from study.analysis.stats.splits import Split, cv_folds, whole_split
from study.ensembles.novelty import Novelty
from study.ensembles.rules import Rules
from study.members.kinds import KINDS
from study.spec.model import STUDENT, Spec

SMALL = (100_000_000, 200_000_000)  # bytes of a small model: the first at which two families would fit


@dataclass(frozen=True)
class Selection:
    candidates: dict[str, Candidate]
    chosen: Candidate | None  # None if no member is finished
    grounds: Choice | None


def select(spec: Spec, name: str, evidence: Evidence) -> Selection:
    pool = Pool(evidence.bags | evidence.aggregators)
    dev = whole_split(spec, name, evidence.data, "dev")
    fitted = _fitter(spec, name, evidence, pool, dev)
    candidates = {each.plan.name: each for each in map(fitted, planned_systems(spec, evidence, pool)) if each}
    if not candidates:
        return Selection({}, None, None)
    if not evidence.sizes:
        picked, grounds = choose(candidates, dev, spec.analysis.choose)
        return Selection(candidates, candidates[picked], grounds)
    return _by_size(SmallerVotes(spec, evidence.sizes, candidates, fitted), dev)


def with_refit_and_student(
    spec: Spec, name: str, evidence: Evidence, selection: Selection
) -> tuple[Candidate, dict[str, Candidate]]:
    """Return the chosen system or its finished refit, and every system, with any finished student."""
    chosen, systems, refits = selection.chosen, dict(selection.candidates), Pool(evidence.refits)
    assert chosen
    final = chosen
    if spec.refit and not chosen.plan.base_members and not refits.lacks(chosen.system.members):
        final = refitted(chosen, refits)
        systems[final.plan.name] = final
    if student := student_of(chosen, spec, evidence, spec.tasks[name].metric):
        systems[STUDENT] = _as_served(student, spec, name)
    return final, systems


def _by_size(smaller: SmallerVotes, dev: Split) -> Selection:
    """Choose within any size limit, and also name the best small system if the choice is large."""
    found = _within(smaller.spec.exporting.max_size, smaller, dev)
    assert found.chosen and found.grounds
    alone = [smaller.size({family: [0]}) for family in smaller.sizes]
    limit = next((most for most in SMALL if sum(size <= most for size in alone) > 1), SMALL[0])
    if smaller.size(found.chosen.system.members) <= limit:
        return found
    small = _within(limit, replace(smaller, known=found.candidates), dev).chosen
    if not small or small.has_collapsed or smaller.size(small.system.members) > limit:
        return found
    grounds: Choice = {**found.grounds, "small": {"system": small.plan.name, "max_size": limit}}
    return Selection(found.candidates | {small.plan.name: small}, found.chosen, grounds)


def _within(limit: int | None, smaller: SmallerVotes, dev: Split) -> Selection:
    candidates, settings = dict(smaller.known), smaller.spec.analysis

    def is_too_large(each: Candidate) -> bool:
        return bool(limit and smaller.size(each.system.members) > limit)

    if limit and (votes := {name: each for name, each in candidates.items() if len(each.plan.members) > 1}):
        vote = votes[choose(votes, dev, "safest")[0]]
        if is_too_large(vote):
            candidates |= {each.plan.name: each for each in smaller.within(limit, vote)}
    too_large = [name for name, each in candidates.items() if is_too_large(each)]
    picked, grounds = choose(candidates, dev, settings.choose, too_large)
    whole = candidates[picked]
    if not settings.trim or (trimmed := smaller.trimmed(whole, dev)) is whole:
        return Selection(candidates, whole, grounds)
    weights = {
        name: weight for name, weight in (whole.weights or {}).items() if name not in trimmed.plan.members
    }
    saved = smaller.size(whole.system.members) - smaller.size(trimmed.system.members)
    grounds = {**grounds, "trimmed": {"system": picked, "weights": weights, "bytes": saved}}
    return Selection(candidates | {trimmed.plan.name: trimmed}, trimmed, grounds)


def _fitter(
    spec: Spec, task: str, evidence: Evidence, pool: Pool, dev: Split
) -> Callable[[PlannedSystem], Candidate | None]:
    data, folds = evidence.data, cv_folds(spec, evidence.data)

    def fitted(plan: PlannedSystem) -> Candidate | None:
        candidate = fit(plan, pool, data, dev.metric, folds, spec.analysis.decision)
        return candidate and _as_served(candidate, spec, task)

    return fitted


def _as_served(candidate: Candidate, spec: Spec, task: str) -> Candidate:
    """Add the task's rules, and then all that sends a post to a person."""
    return _with_decision(_with_check(_with_novelty(_with_rules(candidate, spec), spec, task), spec), spec)


def _with_rules(candidate: Candidate, spec: Spec) -> Candidate:
    if not (data := candidate.data).rules:
        return candidate
    return candidate.with_rules(Rules(rules=data.rules, labels=data.labels, harmless=spec.harmless(data)))


def _with_check(candidate: Candidate, spec: Spec) -> Candidate:
    if not (check := spec.check(candidate.data)):
        return candidate
    candidate = replace(candidate, system=replace(candidate.system, check=check))
    return replace(candidate, passages=candidate.answered_passages())


def _with_decision(candidate: Candidate, spec: Spec) -> Candidate:
    if not spec.operating_point:
        return candidate
    decision = decision_for(spec.operating_point, candidate)
    return replace(candidate, system=replace(candidate.system, decision=decision))


def _with_novelty(candidate: Candidate, spec: Spec, task: str) -> Candidate:
    """Fit the threshold for unfamiliar posts, without dev's copies, which are never unfamiliar."""
    if not (share := spec.analysis.unfamiliar) or not (dev := candidate.probe_scores("dev")):
        return candidate
    new, families = ~candidate.data.repeats("dev"), spec.tasks[task].families
    sparse = {name for name, family in families.items() if not KINDS[family.kind].has_features}
    retrained = retrained_families(families, candidate.data, spec.refit)  # their scale is not dev's
    dev = {name: each[new] if new.any() else each for name, each in dev.items() if name not in retrained}
    if not dev:
        return candidate
    novelty = Novelty.fit(dev, dev.keys() - sparse, share)
    flags = {split: novelty.flags(candidate.probe_scores(split)) for split in candidate.probabilities}
    return replace(candidate, system=replace(candidate.system, novelty=novelty), unfamiliar=flags)

"""Build every system from the finished members, and choose one. Refits and students start from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from study.analysis.candidates import Candidate, fit
from study.analysis.choice import choose
from study.analysis.evidence import Evidence, Finished, unjudged
from study.analysis.identity import mended
from study.analysis.long_posts import LongPosts
from study.analysis.narrowing import Narrowing
from study.analysis.operating import decision_for
from study.analysis.planned import PlannedSystem, planned_systems
from study.analysis.pool import Pool
from study.analysis.results import Choice
from study.analysis.splits import Split, dev_folds, whole_split
from study.ensembles.readings import Novelty
from study.members.kinds import KINDS
from study.spec.model import Spec
from study.spec.passages import not_abuse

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
    return _by_size(Narrowing(spec, evidence.sizes, candidates, fitted), dev)


def _by_size(narrowing: Narrowing, dev: Split) -> Selection:
    """The choice within any limit, and the best small system if that is a large one."""
    found = _within(narrowing.spec.exporting.max_size, narrowing, dev)
    assert found.chosen and found.grounds
    alone = [narrowing.size({family: [0]}) for family in narrowing.sizes]
    limit = next((most for most in SMALL if sum(size <= most for size in alone) > 1), SMALL[0])
    if narrowing.size(found.chosen.system.members) <= limit:
        return found
    small = _within(limit, replace(narrowing, known=found.candidates), dev).chosen
    if not small or small.has_collapsed or narrowing.size(small.system.members) > limit:
        return found
    grounds: Choice = {**found.grounds, "small": {"system": small.plan.name, "max_size": limit}}
    return Selection(found.candidates | {small.plan.name: small}, found.chosen, grounds)


def _within(limit: int | None, narrowing: Narrowing, dev: Split) -> Selection:
    candidates, settings = dict(narrowing.known), narrowing.spec.analysis

    def is_too_large(each: Candidate) -> bool:
        return bool(limit and narrowing.size(each.system.members) > limit)

    if limit and (votes := {name: each for name, each in candidates.items() if len(each.plan.members) > 1}):
        vote = votes[choose(votes, dev, "safest")[0]]
        if is_too_large(vote):
            candidates |= {each.plan.name: each for each in narrowing.within(limit, vote)}
    too_large = [name for name, each in candidates.items() if is_too_large(each)]
    picked, grounds = choose(candidates, dev, settings.choose, too_large)
    whole = candidates[picked]
    if not settings.trim or (lean := narrowing.trimmed(whole, dev)) is whole:
        return Selection(candidates, whole, grounds)
    weights = {
        name: weight for name, weight in (whole.weights or {}).items() if name not in lean.plan.members
    }
    saved = narrowing.size(whole.system.members) - narrowing.size(lean.system.members)
    grounds = {**grounds, "trimmed": {"system": picked, "weights": weights, "bytes": saved}}
    return Selection(candidates | {lean.plan.name: lean}, lean, grounds)


def _fitter(
    spec: Spec, task: str, evidence: Evidence, pool: Pool, dev: Split
) -> Callable[[PlannedSystem], Candidate | None]:
    data, bags, long_posts = evidence.data, evidence.bags | evidence.aggregators, LongPosts(evidence.data)
    numbers = dev_folds(spec, data)

    def fitted(plan: PlannedSystem) -> Candidate | None:
        candidate = fit(plan, pool, data, dev.metric, numbers, spec.analysis.decision)
        return candidate and as_served(candidate, spec, task, dev, long_posts, bags)

    return fitted


def as_served(
    candidate: Candidate,
    spec: Spec,
    task: str,
    dev: Split,
    long_posts: LongPosts,
    bags: Mapping[str, list[Finished]],
) -> Candidate:
    """The discount depends on the operating point, which is then set again on the discounted answers."""
    candidate = replace(candidate, plain=candidate.plain and long_posts.fitted(candidate.plain, bags))
    candidate = _with_novelty(candidate, spec, task)
    if spec.analysis.mend_identity and (harmless := not_abuse(spec.passages, candidate.data)) is not None:
        candidate = mended(candidate, harmless, dev)
    found = long_posts.fitted(_with_decision(candidate, spec), bags)
    if not found.system.discount:
        return found
    system = replace(found.system, decision=candidate.system.decision)
    return _with_decision(replace(found, system=system), spec)


def _with_decision(candidate: Candidate, spec: Spec) -> Candidate:
    if not spec.operating_point:
        return candidate
    decision = decision_for(spec.operating_point, candidate)
    return replace(candidate, system=replace(candidate.system, decision=decision))


def _with_novelty(candidate: Candidate, spec: Spec, task: str) -> Candidate:
    """Its threshold comes from dev's new posts, as a copy of a training post is never unfamiliar."""
    if not (share := spec.analysis.unfamiliar) or not (dev := candidate.readings("dev")):
        return candidate
    new, families = ~candidate.data.repeats("dev"), spec.tasks[task].families
    words = {name for name, family in families.items() if not KINDS[family.kind].has_features}
    dev = {family: each[new] if new.any() else each for family, each in dev.items()}
    unsteady = unjudged(families, candidate.data, spec.refit)
    if dev.keys() - words - unsteady:  # some encoder will measure new posts as it measured dev's
        dev = {family: each for family, each in dev.items() if family not in unsteady}
    novelty = Novelty.fit(dev, dev.keys() - words, share)
    flags = {split: novelty.flags(candidate.readings(split)) for split in candidate.probabilities}
    return replace(candidate, system=replace(candidate.system, novelty=novelty), unfamiliar=flags)

"""One task's analysis: score every system, and explain the chosen one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from study.analysis.evidence import Evidence
from study.analysis.pool import Pool, count
from study.analysis.results import ClockResults, PublishedScore, SystemResults, TaskResults
from study.analysis.sections.ablation import ablation
from study.analysis.sections.aggregations import aggregations
from study.analysis.sections.changes import changes
from study.analysis.sections.curves import size_curve
from study.analysis.sections.diagnosis import diagnosis, posts
from study.analysis.sections.disguises import under_disguise
from study.analysis.sections.distillation import distillation
from study.analysis.sections.families import families
from study.analysis.sections.identity import identity_results
from study.analysis.sections.learning import learning_curves
from study.analysis.sections.operating import operating_point
from study.analysis.sections.routes import review_shares, routes, unfamiliar_shares
from study.analysis.sections.rules import rule_changes
from study.analysis.sections.scores import Scored, score_singles, score_system
from study.analysis.sections.searches import search_summary
from study.analysis.sections.served import score_served, served_results
from study.analysis.sections.votes import votes
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.planned import bag_name
from study.analysis.selection.select import Selection, select, with_refit_and_student
from study.analysis.stats.splits import SCORED, Split, Splits, whole_split, without_copies
from study.core.metrics import Floats
from study.core.rates import LEVEL
from study.data.benchmarks.published import main_label, published
from study.data.labels.cells import label_counts
from study.data.task import TaskData
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.system import System
from study.spec.harmless import harmful_among
from study.spec.model import STUDENT, Spec
from study.spec.passages import harmless_index

DEV_UNDERSTATES = (
    "Some served models trained on all of the rows, and their answers to dev come from models that trained "
    "on part of them. So dev tends to understate the system."
)
UNCHECKED = (
    "The store has no answers to this system's passages, so the shares for review leave out the posts that "
    "are sent for a flagged passage. `study evaluate` counts those too."
)
Roles = Mapping[str, str | None]  # the systems that others are compared with


@dataclass(frozen=True)
class TaskAnalysis:
    results: TaskResults
    candidates: dict[str, Candidate]
    scored: dict[str, Scored] = field(default_factory=dict)  # each system as planned, with its draws

    @property
    def systems(self) -> dict[str, System]:
        return {name: candidate.system for name, candidate in self.candidates.items()}

    @property
    def pools(self) -> dict[str, Pool]:
        """The pool that holds each system's members."""
        return {name: candidate.pool for name, candidate in self.candidates.items()}

    @property
    def probabilities(self) -> dict[str, Floats]:
        """Each system's probabilities on test."""
        return {name: candidate.probabilities["test"] for name, candidate in self.candidates.items()}

    @property
    def chosen(self) -> System | None:
        """The chosen system, or None if no member has finished."""
        return self.systems[name] if (name := self.results["chosen"]) else None


def analyze_task(
    spec: Spec, name: str, evidence: Evidence, selection: Selection | None = None
) -> TaskAnalysis:
    """Score and explain one task's systems, reusing a `selection` that was made from the same members."""
    metric, data = spec.tasks[name].metric, evidence.data
    selection = selection or select(spec, name, evidence)
    splits: Splits = {key: whole_split(spec, name, data, key) for key in SCORED if data.is_labelled(key)}
    described = _description(spec, name, evidence, splits)
    if not (on_dev := selection.chosen):
        return TaskAnalysis(described, {})

    final, candidates = with_refit_and_student(spec, name, evidence, selection)
    picked, student = on_dev.plan.name, candidates.get(STUDENT) if spec.distill else None
    notes, missing, refits = list(data.notes), list(evidence.missing), Pool(evidence.refits)
    if data.is_cross_fitted and any(family.serve == "refit" for family in evidence.families.values()):
        notes.append(DEV_UNDERSTATES)
    if not on_dev.is_checked("dev"):
        notes.append(UNCHECKED)
    if spec.refit and on_dev.plan.base_members:
        notes.append(f"{picked} is not refitted: an aggregation needs dev to stop early on.")
    elif spec.refit and (lacking := refits.lacks(on_dev.system.members)):
        share = f"{lacking} of its {count(on_dev.system.members)} members"
        missing.append(f"The refit of {picked} lacks {share}, so the system trained on train stands.")
    if spec.distill and not student:
        missing.append(f"{picked} has no student yet. `study distill` trains it.")

    new = {key: without_copies(data, key, split) for key, split in splits.items()}
    baselines = _baselines(evidence, candidates, splits["dev"])
    planned = _as_planned(candidates, evidence, splits)
    systems = _systems(candidates, planned, new, baselines, picked if student else None)
    positive = data.labels.index(described["positive"])
    harmless = harmless_index(spec.passages, data)
    results: TaskResults = {
        **described,
        "notes": notes,
        "missing": missing,
        "chosen": final.plan.name,
        "chosen_on_dev": picked,
        "choice": selection.grounds,
        "baselines": baselines,
        "posts": posts(final, _dev_probabilities(on_dev, evidence)),
        "operating_point": operating_point(spec.operating_point, final, new, positive)
        if spec.operating_point
        else None,
        "routes": routes(final, new),
        "unfamiliar": unfamiliar_shares(final, new),
        "review": review_shares(final, new),
        "identity": None
        if harmless is None
        else identity_results(final, harmless, _taught(spec, evidence, final)),
        "distillation": distillation(on_dev, spec, evidence, systems, metric) if student else None,
        "disguises": under_disguise(on_dev, positive),
        "thresholds": getattr(final.system.decision, "thresholds", None),
        "learning": learning_curves(evidence, new["dev"]),
        "votes": votes(final, new),
        "rules": rule_changes(final, new),
        "systems": systems,
        "diagnosis": {key: diagnosis(final, key, split, positive) for key, split in new.items()},
    }
    return TaskAnalysis(results, candidates, planned)


def _description(spec: Spec, name: str, evidence: Evidence, splits: Splits) -> TaskResults:
    """Return the results that don't depend on the choice, with blanks for those that do."""
    task, data = spec.tasks[name], evidence.data
    bags = {family: bag for family, bag in evidence.bags.items() if len(bag) > 1}
    return {
        "metric": task.metric,
        "dataset": task.dataset,
        "labels": list(data.labels),
        "several_labels": data.target.multilabel,
        "text_columns": list(data.text_columns),
        "columns": {role: list(names) for role, names in data.columns.items()},
        "passages": spec.passages.describe(data) if spec.passages else None,
        "rows": {split: len(rows) for split, rows in data.splits.items()},
        "folds": data.folds or None,
        "cross_fitted": data.is_cross_fitted,
        "learning": {},
        "clock": cast(ClockResults | None, evidence.clock),
        "scored": list(splits),
        "level": LEVEL,
        "analysis": spec.analysis.model_dump(),
        "notes": list(data.notes),
        "warnings": list(data.warnings),
        "changes": changes(evidence.previous, data) if evidence.previous else None,
        "positive": positive_label(spec, name, data),
        "missing": list(evidence.missing),
        "chosen": None,
        "chosen_on_dev": None,
        "choice": None,
        "baselines": None,
        "posts": None,
        "operating_point": None,
        "routes": None,
        "unfamiliar": None,
        "review": None,
        "identity": None,
        "distillation": None,
        "disguises": None,
        "thresholds": None,
        "votes": None,
        "rules": None,
        "systems": {},
        "diagnosis": {},
        "families": families(evidence, splits),
        "aggregations": aggregations(spec, evidence, splits),
        "curves": {family: size_curve(spec, family, bag, splits) for family, bag in bags.items()},
        "ablation": ablation(spec, evidence.arms, splits),
        "searches": {family: search_summary(outcome) for family, outcome in evidence.searches.items()},
        "published": [cast(PublishedScore, entry._asdict()) for entry in published(task.dataset)],
        "published_systems": dict(task.published),
        "main_label": main_label(task.dataset) if main_label(task.dataset) in data.labels else None,
    }


def positive_label(spec: Spec, name: str, data: TaskData) -> str:
    """Return what is looked for: the stated class, the rarest harmful one, or the commonest label."""
    stated = [spec.operating_point and spec.operating_point.label, spec.analysis.positive]
    stated.append(main_label(spec.tasks[name].dataset))
    if data.target.multilabel:  # the rarest of many would hardly occur in a slice
        stated.append(next(iter(label_counts(data.splits["train"]["label"]))))
    harmful = harmful_among(data.labels, spec.harmless(data))
    sizes = dict(zip(data.labels, data.target.indicators(data.targets("train")).sum(0), strict=True))
    return str(
        next(label for label in [*stated, min(harmful, key=sizes.__getitem__)] if label in data.labels)
    )


def _taught(spec: Spec, evidence: Evidence, chosen: Candidate) -> list[str]:
    """Return the groups that any of the system's members has trained on sentences about."""
    families = (
        evidence.families[name] for used in chosen.system.members for name in spec.families_under(used)
    )
    taught = (spec.augmentation(family, evidence.data) for family in families)
    return next((list(each.hostile) for each in taught if each), [])


def _baselines(evidence: Evidence, candidates: dict[str, Candidate], dev: Split) -> Roles:
    own = {family: bag_name(family, len(bag)) for family, bag in evidence.bags.items() if bag}
    linear = [name for family, name in own.items() if evidence.families[family].is_baseline]

    def score(name: str) -> float:
        return float(dev.score(candidates[name].answers("dev")))

    return {
        "best_family": max(own.values(), key=score, default=None),
        "linear": max(linear, key=score, default=None),
    }


def _as_planned(candidates: dict[str, Candidate], evidence: Evidence, whole: Splits) -> dict[str, Scored]:
    """Score each system and each bag's single members, with any collapsed ones as in the papers."""
    bags, scored = {f"{family}/soft": family for family in evidence.families}, {}
    for name, candidate in candidates.items():
        planned = candidate.with_collapsed or candidate
        if family := bags.get(name):
            scored[f"{family}/single"] = score_singles(planned, evidence.families[family].describe(), whole)
        scored[name] = score_system(planned, whole)
    return scored


def _systems(
    candidates: dict[str, Candidate],
    planned: dict[str, Scored],
    new: Splits,
    baselines: Roles,
    teacher: str | None,
) -> dict[str, SystemResults]:
    """Return each system's scores as planned and as served, with its differences from the baselines."""
    served = {name: score_served(each, planned[name], new) for name, each in candidates.items()}
    rivals = {role: planned[name] for role, name in baselines.items() if name}
    served_rivals = {role: served[name] for role, name in {**baselines, "teacher": teacher}.items() if name}

    def results(scored: Scored) -> SystemResults:
        dev, test = scored.on("dev", rivals), scored.on("test", rivals)
        return {**scored.about, "dev": dev, "test": test}  # type: ignore[typeddict-item]  # `served` is optional

    systems = {name: results(scored) for name, scored in planned.items()}
    for name, candidate in candidates.items():
        systems[name] = {**systems[name], "served": served_results(candidate, served[name], served_rivals)}
    return systems


def _dev_probabilities(chosen: Candidate, evidence: Evidence) -> MemberProbabilities:
    """Return the members' dev probabilities. A lone member can't disagree, so then use all members'."""
    members = chosen.system.members
    voters = members if count(members) > 1 else chosen.pool.members(list(evidence.bags))
    return chosen.pool.member_probabilities(voters or members, "dev")

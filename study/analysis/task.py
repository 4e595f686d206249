"""One task's analysis: score every system, and explain the chosen one."""

from dataclasses import dataclass, field

from study.analysis.ablation import ablation
from study.analysis.aggregations import aggregations
from study.analysis.candidates import Candidate, refitted
from study.analysis.changes import changes
from study.analysis.curves import size_curve
from study.analysis.diagnosis import diagnosis, posts
from study.analysis.disguises import under_disguise
from study.analysis.distillation import distillation, reads_test_text, student_of
from study.analysis.evidence import Evidence
from study.analysis.long_posts import LongPosts
from study.analysis.members import families
from study.analysis.operating import operating_point
from study.analysis.planned import bag_name
from study.analysis.pool import Pool, count
from study.analysis.scores import SystemScores, entries, score_singles, score_system
from study.analysis.searches import search_summary
from study.analysis.selection import Selection, as_served, select
from study.analysis.served import qualified, score_served
from study.analysis.splits import Json, Split, scored_splits, without_copies
from study.core.metrics import Floats, Ints, Metric
from study.core.rates import LEVEL
from study.data.benchmarks.published import main_label, published
from study.data.label_sets import tally
from study.data.task import TaskData
from study.ensembles.system import System
from study.spec.model import STUDENT, Spec


@dataclass(frozen=True)
class TaskAnalysis:
    results: Json  # `tasks.NAME` of results.json
    systems: dict[str, System]
    chosen: System | None  # None if no member is finished
    probabilities: dict[str, Floats]  # on test, by system
    pools: dict[str, Pool]  # where each system's members come from
    dev: dict[str, Floats] = field(default_factory=dict)  # out of sample, so a refit has its forerunner's
    dev_answers: dict[str, Ints] = field(default_factory=dict)  # likewise, and before any operating point


def analyze_task(
    spec: Spec, name: str, evidence: Evidence, selection: Selection | None = None
) -> TaskAnalysis:
    """A selection that was made from the same members need not be made again."""
    task, data = spec.tasks[name], evidence.data
    selection = selection or select(spec, name, evidence)
    label = main_label(task.dataset) if main_label(task.dataset) in data.labels else None
    splits = scored_splits(data, spec.analysis.resamples, spec.seed, label)
    results: Json = _description(spec, name, evidence, splits) | {"main_label": label}
    if not selection.chosen:
        return TaskAnalysis(results, {}, None, {}, {})

    candidates, final = dict(selection.candidates), selection.chosen
    on_dev, picked = final, final.plan.name
    if spec.refit and (refit := _refit(on_dev, evidence, results)):
        final = candidates[refit.plan.name] = LongPosts(data).applied(refit)
    if student := student_of(on_dev, spec, evidence, task.metric):
        bags = {STUDENT: [evidence.students[on_dev.pool.key(on_dev.system)]]}
        candidates[STUDENT] = student = as_served(student, spec, LongPosts(data), bags)
    elif spec.distill:
        results["missing"].append(f"{picked} has no student yet. `study distill` trains it.")

    new = {key: without_copies(data, key, split) for key, split in splits.items()}
    scored = _scores(candidates, evidence, splits, task.metric)
    served = {key: score_served(each, scored[key], new) for key, each in candidates.items()}
    for scores in (scored, served) if student else ():
        scores[STUDENT].about["transductive"] = reads_test_text(on_dev, evidence)
    baselines = _baselines(evidence, candidates, splits["dev"], task.metric)
    listed = entries(scored, baselines, task.metric)
    for key, entry in entries(
        served, baselines | {"teacher": picked if student else None}, task.metric
    ).items():
        judged = candidates[key] if "dev" in candidates[key].probabilities else on_dev
        entry["collapsed"] = judged.has_collapsed(splits["dev"].truth)
        listed[key]["served"] = qualified(entry, candidates[key], data, new, task.metric)
    results |= {
        "chosen": final.plan.name,
        "chosen_on_dev": picked,
        "choice": selection.grounds,
        "baselines": baselines,
        "systems": listed,
        **_examination(spec, on_dev, final, evidence, new, task.metric, results["positive"]),
    }
    if student:
        results["distillation"] = distillation(on_dev, spec, evidence, listed, task.metric)
    systems = {key: candidate.system for key, candidate in candidates.items()}
    tested = {key: each.probabilities["test"] for key, each in candidates.items() if "test" in data.splits}
    pools = {key: each.pool for key, each in candidates.items()}
    dev = {key: (on_dev.probabilities | each.probabilities)["dev"] for key, each in candidates.items()}
    answers = {
        key: (each if "dev" in each.probabilities else on_dev).answers("dev")
        for key, each in candidates.items()
    }
    return TaskAnalysis(results, systems, final.system, tested, pools, dev, answers)


def _description(spec: Spec, name: str, evidence: Evidence, splits: dict[str, Split]) -> Json:
    """All that does not depend on the choice, and blanks for all that does."""
    task, data, metric = spec.tasks[name], evidence.data, spec.tasks[name].metric
    return {
        "metric": metric,
        "dataset": task.dataset,
        "labels": list(data.labels),
        "several_labels": data.target.several,
        "text_columns": list(data.text_columns),
        "columns": {role: list(names) for role, names in data.columns.items()},
        "passages": spec.passages and spec.passages.describe(data),
        "rows": {split: len(rows) for split, rows in data.splits.items()},
        "folds": data.folds or None,
        "scored": list(splits),
        "level": LEVEL,
        "analysis": spec.analysis.model_dump(),
        "notes": list(data.notes),
        "warnings": list(data.warnings),
        "changes": evidence.previous and changes(evidence.previous, data),
        "positive": _positive(spec, name, data),
        "missing": list(evidence.missing),
        **dict.fromkeys(["chosen", "chosen_on_dev", "choice", "baselines", "posts", "operating_point"]),
        **dict.fromkeys(["distillation", "disguises", "thresholds"]),
        "systems": {},
        "diagnosis": {},
        "families": families(evidence, splits, metric),
        "aggregations": aggregations(spec, evidence, splits, metric),
        "curves": {
            family: size_curve(family, bag, splits, metric, spec.analysis, spec.seed)
            for family, bag in evidence.bags.items()
            if len(bag) > 1
        },
        "ablation": ablation(spec, evidence.arms, splits, metric),
        "searches": {family: search_summary(outcome) for family, outcome in evidence.searches.items()},
        "published": [entry._asdict() for entry in published(task.dataset)],
        "published_systems": dict(task.published),
    }


def _positive(spec: Spec, name: str, data: TaskData) -> str:
    """What is being looked for. Unless the spec says, it is the rarest class, or the commonest label."""
    stated = [spec.operating_point and spec.operating_point.label, main_label(spec.tasks[name].dataset)]
    if data.target.several:  # the rarest of many would hardly occur in a slice
        stated.append(next(iter(tally(data.splits["train"]["label"]))))
    rarest = data.labels[data.target.indicators(data.targets("train")).sum(0).argmin()]
    return str(next(label for label in [*stated, rarest] if label in data.labels))


def _scores(
    candidates: dict[str, Candidate], evidence: Evidence, splits: dict[str, Split], metric: Metric
) -> dict[str, SystemScores]:
    """Of each system as it was planned, with any collapsed members, as the papers score theirs."""
    bags = {f"{family}/soft": family for family in evidence.families}
    scored = {}
    for name, served in candidates.items():
        candidate = served.plain or served
        whole = score_system(candidate, splits)
        if name in bags:
            title = evidence.families[bags[name]].describe()
            scored[f"{bags[name]}/single"] = score_singles(candidate, whole, title, splits, metric)
        scored[name] = whole
    return scored


def _baselines(
    evidence: Evidence, candidates: dict[str, Candidate], dev: Split, metric: Metric
) -> dict[str, str | None]:
    own = {family: bag_name(family, len(bag)) for family, bag in evidence.bags.items() if bag}
    linear = [name for family, name in own.items() if evidence.families[family].kind == "linear"]

    def score(name: str) -> float:
        return float(dev.target.f1(dev.target.counts(dev.truth, candidates[name].answers("dev")), metric))

    return {
        role: max(names, key=score, default=None)
        for role, names in (("best_family", list(own.values())), ("linear", linear))
    }


def _refit(chosen: Candidate, evidence: Evidence, results: Json) -> Candidate | None:
    """The chosen system on its retrained members, or else None, with the reason added to the results."""
    name, refits = chosen.plan.name, Pool(evidence.refits)
    if chosen.plan.beneath:
        results["notes"].append(f"{name} is not refitted: an aggregation needs dev to stop early on.")
    elif lacking := refits.lacks(chosen.system.members):
        share = f"{lacking} of its {count(chosen.system.members)} members"
        results["missing"].append(
            f"The refit of {name} lacks {share}, so the system trained on train stands."
        )
    else:
        return refitted(chosen, refits)
    return None


def _examination(
    spec: Spec,
    on_dev: Candidate,
    final: Candidate,
    evidence: Evidence,
    splits: dict[str, Split],
    metric: Metric,
    positive: str,
) -> Json:
    """A closer look at the chosen system as served. On dev, a refit's forerunner stands for it."""
    data, probabilities = evidence.data, on_dev.probabilities | final.probabilities
    # One member can't disagree with itself, so then all that are finished are asked.
    voters = (
        on_dev.system.members
        if count(on_dev.system.members) > 1
        else on_dev.pool.members(list(evidence.bags))
    )
    point, decision = spec.operating_point, final.system.decision
    answers = {name: (on_dev if name == "dev" else final).served(name) for name in splits}
    return {
        "diagnosis": {
            name: diagnosis(
                data.splits[name],
                split,
                probabilities[name],
                metric,
                data.labels.index(positive),
                answers[name],
            )
            for name, split in splits.items()
        },
        "posts": posts(
            data,
            probabilities["dev"],
            on_dev.pool.votes(voters or on_dev.system.members, "dev"),
            on_dev.system.decision,
        ),
        "disguises": under_disguise(on_dev, data, data.labels.index(positive)),
        "thresholds": getattr(decision, "thresholds", None),
        "operating_point": point
        and operating_point(point, data.labels, decision, probabilities, answers, splits, metric),
    }

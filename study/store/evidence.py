"""Gather what the store holds on a task, and say what it lacks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from study.analysis.evidence import Evidence, MemberResult
from study.analysis.passage_sample import PASSAGES, passage_rows
from study.core.metrics import Floats
from study.data.disguised import DISGUISED, disguised_rows
from study.data.identity import SENTENCES
from study.data.task import out_of_fold_models
from study.plan.job import Job
from study.plan.plan import Plan
from study.store.aggregators import planned_aggregators
from study.store.contract import Store
from study.store.format import Tag
from study.store.records import find_members, read_member_result
from study.store.sizes import family_sizes


def gather(store: Store, plan: Plan) -> Evidence:
    members = {family: plan.members(family) for family in plan.families}
    refits = {family: plan.refit(family) for family in plan.families if plan.spec.refit}
    arms = plan.arms()
    # A member's predictions count whether or not its weights and features were kept.
    students = student_jobs(store, plan)
    groups = [*chain(*members.values()), *refits.values(), *arms.values(), students]
    runs = find_members(store, [job for jobs in groups for job in jobs], whole=False)

    def finished(jobs: list[Job]) -> list[MemberResult]:
        return [read_member_result(store, runs[job.key], job.index) for job in jobs if job.key in runs]

    def bag(family: str) -> Iterator[MemberResult]:
        """Yield the family's finished members, which are those whose models have all finished."""
        for number, jobs in enumerate(members[family]):
            if len(models := finished(jobs)) == len(jobs):
                yield _member_result(plan, family, number, models)

    aggregators = {name: planned_aggregators(store, plan, name) for name in plan.spec.aggregations}
    evidence = Evidence(
        data=plan.data if plan.spec.analysis.score_test else plan.data.blind(),
        families=plan.families,
        bags={family: list(bag(family)) for family in members},
        truncated=plan.truncated(),
        searches=dict(plan.outcomes),
        arms={arm: finished(jobs) for arm, jobs in arms.items()},
        aggregators={
            name: [read_member_result(store, each.run, each.index) for each in planned if each.run]
            for name, planned in aggregators.items()
        },
        students={job.builds_on[0]: student for job in students for student in finished([job])},
        unlabelled=plan.inputs.unlabelled,
        refits={family: finished(jobs) for family, jobs in refits.items()},
    )
    missing = _describe_missing(plan, evidence)
    return replace(evidence, missing=missing, sizes=family_sizes(store, plan, evidence.bags))


def _member_result(plan: Plan, family: str, number: int, models: list[MemberResult]) -> MemberResult:
    if not plan.data.folds:
        return models[0]
    probabilities = _merge_models(plan, family, [model.probabilities for model in models])
    probe_scores = _merge_models(plan, family, [model.probe_scores for model in models])
    times = [model.metrics["train_seconds"] for model in models if "train_seconds" in model.metrics]
    seconds = {"train_seconds": sum(times)} if len(times) == len(models) else {}  # an unpacked one has none
    runs = tuple(model.run_id for model in models[: plan.models(family)])
    return MemberResult(number, runs[0], probabilities, seconds, runs, probe_scores)


def _merge_models(plan: Plan, family: str, models: list[dict[str, Floats]]) -> dict[str, Floats]:
    """Give new posts the mean of the served models, and a training row the model that never saw it."""
    served, merged = models[: plan.models(family)], {}
    parts = plan.parts(family)
    out_of_fold = [model for model, part in zip(models, parts, strict=True) if part.fold is not None]
    for split in dict.fromkeys(chain(*models)):
        is_new = split in ("test", SENTENCES, PASSAGES["test"]) or not plan.data.is_cross_fitted
        asked = served if is_new else out_of_fold
        if not all(split in model for model in asked):
            continue
        answers = [model[split] for model in asked]
        if is_new:
            merged[split] = np.mean(answers, 0, dtype=float)
        else:
            by_fold = np.argsort(out_of_fold_models(_rows_of(plan, split), len(asked)), kind="stable")
            merged[split] = np.concatenate(answers)[np.argsort(by_fold)]
    return merged


def _rows_of(plan: Plan, split: str) -> pd.DataFrame:
    """Return the posts behind an array of answers that each come from the model of one fold."""
    if split == PASSAGES["dev"] and (check := plan.spec.check(plan.data)):
        return passage_rows(check, plan.data, "dev")
    return disguised_rows(plan.data) if split == DISGUISED else plan.data.splits["dev"]


def student_jobs(store: Store, plan: Plan) -> list[Job]:
    """Return a job for each system that was ever a teacher, as only the analysis knows the chosen one."""
    if not plan.spec.distill or plan.spec.distill.family not in plan.profiles:
        return []
    runs = store.find({Tag.DATA: plan.fingerprint, Tag.STAGE: "distill"}, status=None)
    return [plan.student(teacher) for teacher in {run.data.tags[Tag.TEACHER]: None for run in runs}]


def _describe_missing(plan: Plan, evidence: Evidence) -> list[str]:
    unsearched = [family for family in plan.searched if family not in plan.outcomes]
    gaps = [
        f"The search of {family} has not finished, so its own settings stand in." for family in unsearched
    ]

    def check(what: str, found: list[MemberResult], wanted: int, stage: str) -> None:
        if len(found) < wanted:
            gaps.append(f"{what} has {len(found)} of its {wanted} members. `study {stage}` trains the rest.")

    for name, family in plan.families.items():
        check(f"The bag of {name}", evidence.bags[name], family.members, "bag")
    for arm, jobs in plan.arms().items():
        check(f"The arm {arm}", evidence.arms[arm], len(jobs), "ablate")
    for name, found in evidence.aggregators.items():
        check(f"The aggregation {name}", found, plan.aggregators(name), "combine")
    return gaps

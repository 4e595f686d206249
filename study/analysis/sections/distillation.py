"""The chosen system's student, and how much of its teacher's gain it keeps."""

from collections.abc import Mapping
from statistics import median

from study.analysis.evidence import Evidence, MemberResult
from study.analysis.pool import Pool
from study.analysis.results import SystemResults
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.planned import SOFT, PlannedSystem
from study.analysis.stats.splits import SCORED, Json
from study.core.metrics import Floats, Metric
from study.ensembles.system import System
from study.spec.model import STUDENT, Spec

SPEED = "predict_rows_per_second"


def student_of(teacher: Candidate, spec: Spec, evidence: Evidence, metric: Metric) -> Candidate | None:
    """It is scored like any system, but is no candidate for the choice, which it follows."""
    finished = evidence.students.get(teacher.pool.key(teacher.system))
    if not finished or not spec.distill:
        return None
    pool, members, data = Pool({STUDENT: [finished]}), {STUDENT: [finished.index]}, evidence.data
    title = f"one {evidence.families[spec.distill.family].describe()}, taught by {teacher.plan.name}"
    test = data.texts("test") if "test" in data.splits else []
    has_read_test = teacher.system.transductive or not set(evidence.unlabelled).isdisjoint(test)
    plan = PlannedSystem(
        STUDENT, {STUDENT: title}, SOFT, members, optimistic=True, transductive=has_read_test
    )
    dev = pool.member_probabilities(members, "dev")
    system = System.fit(STUDENT, members, SOFT, dev, data.soft_targets("dev"), metric, dev)
    probabilities: dict[str, Floats] = {
        split: system.predict(pool.member_probabilities(members, split))
        for split in SCORED
        if split in data.splits
    }
    return Candidate(plan, system, pool, data, probabilities)


def distillation(
    teacher: Candidate, spec: Spec, evidence: Evidence, systems: Mapping[str, SystemResults], metric: Metric
) -> Json:
    """The gain is the teacher's over one ordinary member of the student's family."""
    assert spec.distill
    family = spec.distill.family
    single = f"{family}/single" if f"{family}/single" in systems else family
    data, gains = evidence.data, {}
    for split in SCORED if single in systems else ():
        if (plain := systems[single][split]) and (student := systems[STUDENT][split]):
            # The teacher's own score, since it has no collapsed member.
            rows = data.scored(split)
            taught = data.target.score_answers(
                data.targets(split)[rows], teacher.answers(split)[rows], metric
            )
            gains[split] = _gains(plain[metric], student[metric], taught)
    return {
        "teacher": teacher.plan.name,
        "single": single,
        "unlabelled": len(evidence.unlabelled),
        "gains": gains,
        "rows_per_second": _speeds(teacher, spec, evidence),
    }


def _gains(single: float, student: float, teacher: float) -> Json:
    kept = (student - single) / (teacher - single) if teacher > single else None
    return {"student": student - single, "teacher": teacher - single, "kept": kept}


def _speeds(teacher: Candidate, spec: Spec, evidence: Evidence) -> Json:
    """In posts a second, with the teacher's members one after another.

    One run's timing depends on what else the machine was doing, so a model gets the median of all that are
    built like it.
    """
    assert spec.distill
    student = evidence.students[teacher.pool.key(teacher.system)]
    alike = [] if spec.distill.settings else evidence.bags.get(spec.distill.family, [])
    seconds = sum(
        len(indexes) / _median_speed(evidence.bags[family])
        for name, indexes in teacher.system.members.items()
        for family in spec.families_under(name)
    )
    return {"teacher": 1 / seconds, "student": _median_speed([student, *alike])}


def _median_speed(members: list[MemberResult]) -> float:
    return median(member.metrics[SPEED] for member in members if SPEED in member.metrics)

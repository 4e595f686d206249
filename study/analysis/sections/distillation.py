"""How much of its teacher's gain the student keeps, and how fast each is."""

from collections.abc import Mapping
from statistics import median

from study.analysis.evidence import Evidence, MemberResult
from study.analysis.results import Distillation, StudentGain, SystemResults
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import SCORED
from study.core.metrics import Metric
from study.spec.model import STUDENT, Spec

SPEED = "predict_rows_per_second"


def distillation(
    teacher: Candidate, spec: Spec, evidence: Evidence, systems: Mapping[str, SystemResults], metric: Metric
) -> Distillation:
    """Compare the student's and the teacher's gains over one ordinary member of the student's family."""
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


def _gains(single: float, student: float, teacher: float) -> StudentGain:
    kept = (student - single) / (teacher - single) if teacher > single else None
    return {"student": student - single, "teacher": teacher - single, "kept": kept}


def _speeds(teacher: Candidate, spec: Spec, evidence: Evidence) -> dict[str, float]:
    """Return posts a second, with the teacher's members running one after another.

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

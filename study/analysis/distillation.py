"""The chosen system's student, and how much of its teacher's gain it keeps."""

from study.analysis.candidates import Candidate
from study.analysis.evidence import Evidence, Finished
from study.analysis.planned import SOFT, PlannedSystem
from study.analysis.pool import Pool
from study.analysis.splits import SCORED, Json
from study.core.metrics import Metric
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
    plan = PlannedSystem(STUDENT, {STUDENT: title}, SOFT, members, optimistic=True)
    dev = pool.votes(members, "dev")
    system = System.fit(STUDENT, members, SOFT, dev, data.targets("dev"), metric, dev)
    probabilities = {
        split: system.predict(pool.votes(members, split)) for split in SCORED if split in data.splits
    }
    return Candidate(plan, system, pool, probabilities)


def distillation(teacher: Candidate, spec: Spec, evidence: Evidence, systems: Json, metric: Metric) -> Json:
    """The gain is the teacher's over one ordinary member of the student's family."""
    assert spec.distill
    family = spec.distill.family
    single = f"{family}/single" if f"{family}/single" in systems else family
    data = evidence.data

    def taught(split: str) -> float:
        """By the teacher itself, which has no collapsed member."""
        return float(data.target.f1(data.target.counts(data.targets(split), teacher.answers(split)), metric))

    gains = {
        split: _gains(systems[single][split][metric], systems[STUDENT][split][metric], taught(split))
        for split in SCORED
        if single in systems and systems[single][split]
    }
    student = evidence.students[teacher.pool.key(teacher.system)]
    return {
        "teacher": teacher.plan.name,
        "single": single,
        "unlabelled": len(evidence.unlabelled),
        "gains": gains,
        "rows_per_second": {
            "teacher": _speed(_encoders(teacher, spec, evidence)),
            "student": _speed([student]),
        },
    }


def _gains(single: float, student: float, teacher: float) -> Json:
    kept = (student - single) / (teacher - single) if teacher > single else None
    return {"student": student - single, "teacher": teacher - single, "kept": kept}


def reads_test_text(teacher: Candidate, evidence: Evidence) -> bool:
    test = evidence.data.texts("test") if "test" in evidence.data.splits else []
    return teacher.system.transductive or not set(evidence.unlabelled).isdisjoint(test)


def _encoders(teacher: Candidate, spec: Spec, evidence: Evidence) -> list[Finished]:
    return [
        member
        for name, indexes in teacher.system.members.items()
        for family in spec.families_under(name)
        for member in evidence.bags[family]
        if member.index in indexes
    ]


def _speed(members: list[Finished]) -> float:
    """Of members that run one after another, each as fast as its run measured."""
    return 1 / sum(1 / member.metrics[SPEED] for member in members)

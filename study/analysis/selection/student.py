"""The chosen system's student, as a system of its own."""

from study.analysis.evidence import Evidence
from study.analysis.pool import Pool
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.planned import SOFT, PlannedSystem
from study.analysis.stats.splits import SCORED
from study.core.metrics import Floats, Metric
from study.ensembles.system import System
from study.spec.model import STUDENT, Spec


def student_of(teacher: Candidate, spec: Spec, evidence: Evidence, metric: Metric) -> Candidate | None:
    """Return the teacher's student, if it has finished. It is scored, but comes after the choice."""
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

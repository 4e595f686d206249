"""Training a student."""

from study.core.errors import UserError
from study.core.terminal import err
from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.export.bundles import bundle
from study.plan.job import Job
from study.plan.plan import Plan
from study.serving.ensemble import Ensemble
from study.store.contract import Store
from study.store.records import find_member, log_soft_labels


def distill(engine: Engine[Store]) -> Trained:
    """Train one model for each task on the chosen system's soft labels."""
    if not engine.spec.distill:
        raise UserError(
            "The spec names no student. Add `distill: {family: NAME}`, or --set distill.family=NAME."
        )
    jobs = [_prepare(engine, plan) for plan in engine.plans()]
    return engine.scheduler.complete("distill", jobs)


def _prepare(engine: Engine[Store], plan: Plan) -> Job:
    """Return the student's job, and store its teacher's soft labels unless it has already finished."""
    # Before any refit: a teacher that has seen dev's labels would leave its student no honest dev score.
    if not (teacher := engine.selection(plan).chosen):
        raise UserError(f"{plan.name} has no finished member to learn from. Train them with `study run`.")
    job = plan.student(teacher.pool.key(teacher.system))
    if not find_member(engine.store, job):
        texts = [*plan.data.texts("train"), *plan.inputs.unlabelled]
        err.print(f"distill: {teacher.system.name} is labelling {len(texts):,} posts of {plan.name}")
        with bundle(engine.store, plan, teacher.system, teacher.pool) as folder:
            probabilities, _ = Ensemble(folder, plan.spec.launcher.device).probabilities(texts)
        log_soft_labels(engine.store, job, probabilities)
    return job

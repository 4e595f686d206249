"""The `distill` stage."""

from pipelines.command import Command
from pipelines.stages.analyze import analysis_of
from pipelines.stages.export import export
from study.core.errors import UserError
from study.core.terminal import err
from study.engine.bundles import bundle
from study.engine.plan import Job, Plan
from study.engine.records import find_member, log_lesson
from study.serving.ensemble import Ensemble
from study.spec.model import STUDENT


def distill(command: Command) -> None:
    """Train one model for each task on the chosen system's soft labels, and export it."""
    if not command.spec.distill:
        raise UserError(
            "The spec names no student. Add `distill: {family: NAME}`, or --set distill.family=NAME."
        )
    jobs = [_prepare(command, plan) for plan in command.plans()]
    if len(command.crew.complete("distill", jobs)) == len(jobs):
        export(command, STUDENT)


def _prepare(command: Command, plan: Plan) -> Job:
    """The student's job, with its teacher's answers in the store unless it has learnt them already."""
    analysis = analysis_of(command, plan)
    if not analysis.chosen:
        raise UserError(f"{plan.name} has no finished member to learn from. Train them with `study run`.")
    # Before any refit: a teacher that has seen dev's labels would leave its student no honest dev score.
    teacher = analysis.systems[analysis.results["chosen_on_dev"]]
    pool = analysis.pools[teacher.name]
    job = plan.student(pool.key(teacher))
    if not find_member(command.store, job):
        texts = [*plan.data.texts("train"), *plan.inputs.unlabelled]
        err.print(f"distill: {teacher.name} is labelling {len(texts):,} posts of {plan.name}")
        with bundle(command.store, plan, teacher, pool) as folder:
            probabilities, _ = Ensemble(folder, plan.spec.launcher.device).probabilities(texts)
        log_lesson(command.store, job, probabilities)
    return job

"""Registering a study's systems, and giving each the alias that it has earned."""

import shlex
from collections.abc import Callable
from pathlib import Path

from study.analysis.results import Promotion
from study.analysis.task import TaskAnalysis
from study.core.errors import StudyError, UserError
from study.core.hashing import digest
from study.core.terminal import err, out
from study.ensembles.system import System
from study.export.card import inert
from study.export.shipping import picked_system
from study.monitoring.promotion import Verdict
from study.plan.plan import Plan
from study.report.sections import closing
from study.report.sections.rules import failures
from study.run import Study
from study.serving.saved import CARD, REGISTRY, put_model
from study.spec.model import STUDENT, Export
from study.store.scratch import using_scratch
from study.tracking import aliases, models, promoting, sharing
from study.tracking.exporting import version_of
from study.tracking.registry import ModelVersion
from study.tracking.store import MlflowStore

Tell = Callable[[str, Promotion], None]  # what became of a task's model


def announce(_task: str, promotion: Promotion) -> None:
    out.print("\n".join(filter(None, [closing.promoted(promotion), closing.registered(promotion)])))


def register(study: Study[MlflowStore], tell: Tell) -> None:
    """Register the models that the spec asks for, as the last step of a run."""
    if study.engine.spec.distill:
        publish_students(study, tell)
    if settings := study.engine.spec.export:
        publish(study, settings, tell=tell)


def publish(
    study: Study[MlflowStore],
    settings: Export,
    folder: Path | None = None,
    even_if_collapsed: bool = False,
    tell: Tell = announce,
) -> None:
    """Register each task's chosen system, or the one that the settings name."""
    plans = study.engine.plans()
    problems = [_publish(study, plan, settings, tell, folder, even_if_collapsed) for plan in plans]
    if any(problems):
        raise StudyError("\n".join(filter(None, problems)))


def publish_students(study: Study[MlflowStore], tell: Tell = announce) -> None:
    """Register each task's student, if any. A problem is only printed, so the study's model goes on."""
    settings = study.engine.spec.exporting.model_copy(update={"system": STUDENT, "alias": STUDENT})
    for plan in study.engine.plans():
        if STUDENT in study.analyses[plan.name].systems and (
            problem := _publish(study, plan, settings, tell)
        ):
            err.print(problem)


def _publish(
    study: Study[MlflowStore],
    plan: Plan,
    settings: Export,
    tell: Tell,
    folder: Path | None = None,
    even_if_collapsed: bool = False,
) -> str | None:
    """Register one task's system, and return any problem, so that the other tasks still get theirs."""
    engine, analysis = study.engine, study.analyses[plan.name]
    store, name, problem = engine.store, models.model_name(plan.spec.name, plan.name), None
    with engine.driver.holding(digest(name)), using_scratch(engine.run_id):
        system = _system(
            plan, analysis, settings.system or picked_system(plan.name, analysis.results, settings)
        )
        verdict = Verdict(True, "")
        if analysis.results["systems"][system.name]["served"]["collapsed"]:
            verdict = Verdict(
                False,
                f"{system.name} of {plan.name} has collapsed: on dev it does hardly better than a guess.",
            )
            if not even_if_collapsed:
                return f"{verdict.reason} So it was not exported. Check the labels, or add rows."
        candidate = analysis.candidates[system.name]
        required = study.builder.build(plan, candidate).must_pass if plan.task.must_pass else None
        version = version_of(study, plan, name, system)
        if not plan.spec.exporting.is_measured:  # or else the other tasks' models are waiting there
            study.builder.clear()
        sharing.share(store, sharing.copies(sharing.weight_folders(store)))
        if fault := failures(required):
            command = shlex.join(["study", "promote", _address(version)])
            return f"Version {version.version} of {name} takes no alias. {fault}\nTo overrule that: {command}"
        holder = aliases.holder(store, name, settings.alias)
        if verdict.promotes and settings.promote != "always" and holder and holder != str(version.version):
            try:
                choice = analysis.results["choice"]
                ruled_out = choice["ruled_out"] if choice else []
                verdict = promoting.verdict(store, plan, version, settings.alias, holder, ruled_out)
            except StudyError as error:
                verdict, problem = Verdict(False, ""), f"{error}\nPut that right, and run the same command."
        tell(plan.name, _place(store, version, settings.alias, holder, verdict))
    if not folder:
        return problem
    target, is_asked_for = folder / plan.name, verdict.promotes or settings.promote == "always"
    if target.exists() and not is_asked_for:
        command = shlex.join(["study", "export", _address(version), "--out", str(target)])
        refusal = (
            f"{target} was left as it is, since version {version.version} did not become {settings.alias}. "
            f"To replace it all the same:\n    {command}"
        )
        return "\n".join(filter(None, [problem, refusal]))
    with using_scratch(engine.run_id):
        deploy(store, name, str(version.version), target)
    return problem


def deploy(store: MlflowStore, name: str, version: str, target: Path) -> None:
    """Write a registered version as a folder, with a card that says which it is."""
    with models.model_folder(f"{REGISTRY}{name}/{version}", store.uri) as copy:
        title, _, rest = (copy / CARD).read_text("utf-8").partition("\n")
        (copy / CARD).write_text(f"{title}\n\nThis is version {version} of {inert(name)}.\n{rest}", "utf-8")
        put_model(copy, target)
    out.print(f"Model folder: {target.resolve()} (version {version})")


def _system(plan: Plan, analysis: TaskAnalysis, wanted: str | None) -> System:
    system = analysis.systems.get(wanted) if wanted else analysis.chosen
    if system is None:
        known = ", ".join(analysis.systems) or "none yet, so `study run` first"
        raise UserError(
            f'{plan.name} has no system "{wanted or "chosen"}" to export. Its systems are: {known}.'
        )
    for gap in analysis.results["missing"]:
        err.print(f"Exporting from an unfinished study: {gap}")
    return system


def _place(
    store: MlflowStore, version: ModelVersion, alias: str, holder: str | None, verdict: Verdict
) -> Promotion:
    """Give the version the alias, or else make it the challenger."""
    given, number = alias if verdict.promotes else aliases.challenger_to(alias), str(version.version)
    aliases.move(store, version.name, given, number)
    return {
        "model": f"{REGISTRY}{version.name}",
        "version": number,
        "alias": alias,
        "given": given,
        "holder": None if holder == number and verdict.promotes else holder,
        "reason": verdict.reason,
        "scores": verdict.scores,
    }


def _address(version: ModelVersion) -> str:
    return f"{REGISTRY}{version.name}/{version.version}"

"""The `export` stage."""

import shlex
from pathlib import Path
from typing import NamedTuple

from pipelines.command import Command
from study.analysis.promotion import Verdict
from study.core.errors import StudyError, UserError
from study.core.hashing import digest
from study.core.terminal import err, out
from study.engine.plan import Plan
from study.engine.scratch import using_scratch
from study.engine.speeds import fast_enough
from study.ensembles.system import System
from study.serving.forms import Form
from study.serving.saved import REGISTRY, put_model
from study.spec.model import STUDENT, Export, checked_alias
from study.tracking import aliases, models, promoting, sharing
from study.tracking.exporting import version_of
from study.tracking.registry import ModelVersion


class Order(NamedTuple):
    system: str | None  # none: the chosen one, or the best that is fast enough
    form: Form
    alias: str
    promote: str
    folder: Path | None = None
    insists: bool = False  # whether a person has just named the system, and so gets it even if collapsed


def export(
    command: Command,
    system: str | None = None,
    alias: str | None = None,
    folder: Path | None = None,
    int8: bool = False,
    promote: str | None = None,
    onnx: bool = False,
) -> None:
    """Log each task's chosen system, or the one named, as an MLflow model, and point an alias at it."""
    settings = command.spec.export or Export()
    only_wants_files = (folder or int8 or onnx) and not (system or alias)
    promote = promote or (settings.promote if only_wants_files else "always")
    form, wanted = Form(onnx or settings.onnx, int8 or settings.int8), system or settings.system
    try:
        alias = checked_alias(alias or (STUDENT if wanted == STUDENT else settings.alias))
    except ValueError as error:
        raise UserError(str(error)) from None
    for plan in command.plans():
        _export(command, plan, Order(wanted, form, alias, promote, folder, system not in (None, STUDENT)))


def export_students(command: Command) -> None:
    """Of the tasks that have a sound one. The study's own model doesn't wait for them."""
    settings = command.spec.export or Export()
    order = Order(STUDENT, Form(settings.onnx, settings.int8), STUDENT, settings.promote)
    for plan in command.plans():
        if STUDENT not in command.analysis(plan).systems:
            continue
        if collapse := _collapse(command, plan, STUDENT):
            err.print(f"{collapse} So it was not exported.")
        else:
            _export(command, plan, order)


def _export(command: Command, plan: Plan, order: Order) -> None:
    store, name = command.store, models.model_name(plan.spec.name, plan.name)
    with command.driver.turn(digest(name)), using_scratch(command.run_id):
        system = _system(command, plan, order.system or fast_enough(command, plan, order.form))
        if (collapse := _collapse(command, plan, system.name)) and not order.insists:
            command.setbacks.append(f"{collapse} So it was not exported. Check the labels, or add rows.")
            return
        version = version_of(command, store, plan, name, system, order.form)
        sharing.share(store, sharing.copies(sharing.weight_folders(store)))
        verdict = Verdict(False, collapse) if collapse else _verdict(command, plan, version, order)
        _place(command, version, order.alias, verdict)
    if order.folder:
        with using_scratch(command.run_id), models.model_folder(_address(version)) as source:
            put_model(source, order.folder / plan.name)
        out.print(f"Model folder: {order.folder.resolve() / plan.name}")


def _system(command: Command, plan: Plan, wanted: str | None) -> System:
    analysis = command.analysis(plan)
    system = analysis.systems.get(wanted) if wanted else analysis.chosen
    if system is None:
        known = ", ".join(analysis.systems) or "none yet, so `study run` first"
        raise UserError(
            f'{plan.name} has no system "{wanted or "chosen"}" to export. Its systems are: {known}.'
        )
    for gap in analysis.results["missing"]:
        err.print(f"Exporting from an unfinished study: {gap}")
    return system


def _collapse(command: Command, plan: Plan, system: str) -> str | None:
    if not command.analysis(plan).results["systems"][system]["served"]["collapsed"]:
        return None
    return f"{system} of {plan.name} has collapsed: on dev it does hardly better than a guess."


def _verdict(command: Command, plan: Plan, version: ModelVersion, order: Order) -> Verdict:
    holder = aliases.holder(command.store, version.name, order.alias)
    if order.promote == "always" or not holder or holder == str(version.version):
        return Verdict(True, "")
    try:
        return promoting.verdict(command.store, plan, version, order.alias, holder)
    except StudyError as error:
        command.setbacks.append(f"{error}\nPut that right, and run the same command.")
        return Verdict(False, "")


def _place(command: Command, version: ModelVersion, alias: str, verdict: Verdict) -> None:
    """Give the version the alias, or else make it the challenger."""
    given = alias if verdict.promotes else aliases.challenger_to(alias)
    aliases.move(command.store, version.name, given, str(version.version))
    out.print(f"Model: {REGISTRY}{version.name}@{given} (version {version.version})")
    if verdict.reason:
        out.print(verdict.reason)
    if given != alias:
        holder = aliases.holder(command.store, version.name, alias)
        state = f"stays with version {holder}" if holder else "has no holder"
        words = ["study", "promote", _address(version), *[f"--alias={alias}"] * (alias != Export().alias)]
        out.print(f"{alias} {state}. To give it to this version all the same:\n    {shlex.join(words)}")


def _address(version: ModelVersion) -> str:
    return f"{REGISTRY}{version.name}/{version.version}"

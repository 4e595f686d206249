"""The `export` stage."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.analyze import analysis_of
from pipelines.command import Command
from study.errors import UserError
from study.hashing import digest
from study.members import KINDS
from study.plan import Plan
from study.serving.card import model_card
from study.serving.ensemble import output_columns
from study.spec.model import STUDENT, Export, checked_alias
from study.terminal import err, out
from study.tracking import models
from study.tracking.bundles import bundle, manifest_of


def export(
    command: Command, system: str | None = None, alias: str | None = None, folder: Path | None = None
) -> None:
    """Log each task's chosen system, or the one named, as an MLflow model, and point an alias at it."""
    settings = command.spec.export or Export()
    system = system or settings.system
    try:
        alias = checked_alias(alias or (STUDENT if system == STUDENT else settings.alias))
    except ValueError as error:
        raise UserError(str(error)) from None
    for plan in command.plans():
        name = models.model_name(plan.spec.name, plan.name)
        with command.presence.turn(digest(name)):
            version = _version(command, plan, name, system)
        command.store.client.set_registered_model_alias(name, alias, version)
        out.print(f"Model: models:/{name}@{alias} (version {version})")
        if folder:
            _copy(f"models:/{name}/{version}", folder / plan.name)
            out.print(f"Model folder: {folder.resolve() / plan.name}")


def _version(command: Command, plan: Plan, name: str, wanted: str | None) -> str:
    """The registered version that holds the system, which is a new one only if none does yet."""
    store, spec = command.store, plan.spec
    analysis = analysis_of(command, plan)
    system = analysis.systems.get(wanted) if wanted else analysis.chosen
    if system is None:
        known = ", ".join(analysis.systems) or "none yet, so `study run` first"
        raise UserError(
            f'{plan.name} has no system "{wanted or "chosen"}" to export. Its systems are: {known}.'
        )
    for gap in analysis.results["missing"]:
        err.print(f"Exporting from an unfinished study: {gap}")
    card = model_card(spec, plan.name, analysis.results, system)
    pool = analysis.pools[system.name]
    key = digest(pool.key(system), system.to_json(), card)
    if found := models.find_version(store, name, key):
        return str(found.version)
    families = plan.families | ({STUDENT: plan.student_family} if spec.distill else {})
    kinds = [KINDS[families[family].kind] for family in manifest_of(plan, system).members]
    with bundle(store, plan, system, pool) as weights, TemporaryDirectory() as scratch:
        needs = [library for kind in kinds for library in kind.needs]
        models.save_model(Path(scratch), weights, output_columns(plan.data.labels, system), needs, card)
        return str(models.register(store, command.run_id, name, Path(scratch), key, card).version)


def _copy(model: str, target: Path) -> None:
    """Whole or not at all. Only an earlier export is replaced."""
    if target.exists() and not (target / models.ENSEMBLE).is_dir():
        raise UserError(f"{target} exists and is not an exported model. Move it, or choose another --out.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with models.model_folder(model) as source, TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        new = shutil.copytree(source, Path(scratch, "new"))
        if target.exists():
            target.rename(Path(scratch, "old"))
        new.rename(target)

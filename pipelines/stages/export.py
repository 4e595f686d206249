"""The `export` stage."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from pipelines.command import Command
from study.analysis.pool import Pool
from study.analysis.promotion import Verdict
from study.analysis.splits import SCORED, Json
from study.core.errors import UserError
from study.core.hashing import digest
from study.core.metrics import Ints, Metric
from study.core.terminal import err, out
from study.engine.bundles import bundle, manifest_of
from study.engine.plan import Plan
from study.engine.scratch import using_scratch
from study.ensembles.system import System
from study.members.kinds import KINDS
from study.serving.card import int8_change, model_card
from study.serving.ensemble import Ensemble, Manifest
from study.serving.quantizing import write_int8
from study.serving.saved import put_model
from study.serving.seen import Seen
from study.spec.model import STUDENT, Export, checked_alias
from study.tracking import aliases, models, promoting


def export(
    command: Command,
    system: str | None = None,
    alias: str | None = None,
    folder: Path | None = None,
    int8: bool = False,
    promote: str = "always",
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
        with command.driver.turn(digest(name)), using_scratch(command.run_id):
            version, dev = _version(command, plan, name, system, int8 or settings.int8)
            holder, verdict = aliases.holder(command.store, name, alias), Verdict(True, "")
            if promote != "always" and holder != version:
                verdict = promoting.verdict(command.store, plan, dev, name, holder)
            aliases.move(
                command.store, name, given := alias if verdict.promotes else aliases.CHALLENGER, version
            )
        out.print(f"Model: models:/{name}@{given} (version {version})")
        if verdict.reason:
            out.print(verdict.reason)
        if given != alias:
            out.print(f"{alias} stays with version {holder}. `study export` would move it all the same.")
        if folder:
            with using_scratch(command.run_id), models.model_folder(f"models:/{name}/{version}") as source:
                put_model(source, folder / plan.name)
            out.print(f"Model folder: {folder.resolve() / plan.name}")


def _version(command: Command, plan: Plan, name: str, wanted: str | None, int8: bool) -> tuple[str, Ints]:
    """The registered version that holds the system, new only if none does yet, and its answers on dev."""
    store, spec = command.store, plan.spec
    analysis = command.analysis(plan)
    system = analysis.systems.get(wanted) if wanted else analysis.chosen
    if system is None:
        known = ", ".join(analysis.systems) or "none yet, so `study run` first"
        raise UserError(
            f'{plan.name} has no system "{wanted or "chosen"}" to export. Its systems are: {known}.'
        )
    for gap in analysis.results["missing"]:
        err.print(f"Exporting from an unfinished study: {gap}")
    card = model_card(spec, plan.name, analysis.results, system)
    pool, dev = analysis.pools[system.name], analysis.dev_answers[system.name]
    key = digest(pool.key(system), system.to_json(), card, *["int8"] * int8)
    if found := models.find_version(store, name, key):
        return str(found.version), dev
    families = plan.families | ({STUDENT: plan.student_family} if spec.distill else {})
    kinds = [KINDS[families[family].kind] for family in manifest_of(plan, system).members]
    if int8 and not any(kind.has_int8 for kind in kinds):
        err.print(f"{system.name} has no transformer, so int8 changes nothing.")
    with bundle(store, plan, system, pool) as weights, TemporaryDirectory() as scratch:
        if int8:
            weights, change = _as_int8(plan, weights, pool, system)
            err.print(change)
            card += f"\n## Int8\n\n{change}\n"
        Seen.of(plan.data, dev, system.refit).save(weights)
        needs = [library for kind in kinds for library in kind.needs]
        model = Path(scratch, "model")
        models.save_model(model, weights, Manifest.read(weights).answer_columns(system), needs, card)
        version = str(models.register(store, command.run_id, name, model, key, card, system.name).version)
    for tag, value in _scores(analysis.results, system.name).items():
        store.client.set_model_version_tag(name, version, tag, value)
    return version, dev


def _scores(task: Json, system: str) -> dict[str, object]:
    tags: dict[str, object] = {"system": system}
    for split in SCORED:
        if scores := task["systems"][system][split]:
            tags |= {
                f"{split}_{metric}": round(scores[metric], 4)
                for metric in scores
                if metric in get_args(Metric)
            }
            tags[f"{split}_rows"] = task["rows"][split]
    return tags


def _as_int8(plan: Plan, weights: Path, pool: Pool, system: System) -> tuple[Path, str]:
    """The bundle's int8 copy, which lasts as long as it does, and what that changes on dev."""
    write_int8(weights, copy := weights.with_name("int8") / weights.name)
    texts, metric = plan.data.texts("dev"), plan.task.metric
    if seen := system.refit or plan.data.is_cross_fitted:  # the store has no answers of this model for dev
        before = Ensemble(weights, plan.spec.launcher.device).probabilities(texts)[0]
    else:
        before = system.predict(pool.votes(system.members, "dev"))
    after = Ensemble(copy, plan.spec.launcher.device).probabilities(texts)[0]
    return copy, int8_change(plan.data.targets("dev"), before, after, metric, seen, system.decision)

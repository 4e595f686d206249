"""The `export` stage."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from pipelines.command import Command
from study.analysis.pool import Pool
from study.analysis.promotion import Verdict
from study.analysis.splits import SCORED, Json
from study.core.errors import UserError
from study.core.hashing import digest
from study.core.metrics import Ints, Metric
from study.core.terminal import err, out
from study.engine.bundles import bundle
from study.engine.plan import Plan
from study.engine.scratch import using_scratch
from study.engine.speeds import fast_enough
from study.serving.card import int8_change, model_card
from study.serving.checking import check_export
from study.serving.ensemble import Ensemble
from study.serving.forms import Form
from study.serving.saved import put_model
from study.serving.seen import Seen
from study.spec.model import STUDENT, Export, checked_alias
from study.tracking import aliases, models, promoting

MOST_SCORED = 2000  # dev rows, for what int8 changes


def export(
    command: Command,
    system: str | None = None,
    alias: str | None = None,
    folder: Path | None = None,
    int8: bool = False,
    promote: str = "always",
    onnx: bool = False,
) -> None:
    """Log each task's chosen system, or the one named, as an MLflow model, and point an alias at it."""
    settings = command.spec.export or Export()
    form = Form(onnx or settings.onnx, int8 or settings.int8)
    system = system or settings.system
    try:
        alias = checked_alias(alias or (STUDENT if system == STUDENT else settings.alias))
    except ValueError as error:
        raise UserError(str(error)) from None
    for plan in command.plans():
        name = models.model_name(plan.spec.name, plan.name)
        with command.driver.turn(digest(name)), using_scratch(command.run_id):
            wanted = system or fast_enough(command, plan, form)
            version, dev = _version(command, plan, name, wanted, form)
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


def _version(command: Command, plan: Plan, name: str, wanted: str | None, form: Form) -> tuple[str, Ints]:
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
    key = digest(pool.key(system), system.to_json(), card, *["int8"] * form.int8, *["onnx"] * form.onnx)
    if found := models.find_version(store, name, key):
        return str(found.version), dev
    with bundle(store, plan, system, pool) as weights, TemporaryDirectory() as scratch:
        ensemble = Ensemble(folder := form.of(weights), spec.launcher.device)
        if form.int8:
            if not any(bag[0].has_int8 for bag in ensemble.members.values()):
                err.print(f"{system.name} has no transformer, so int8 changes nothing.")
            err.print(change := _int8_change(plan, ensemble, weights, pool))
            card += f"\n## Int8\n\n{change}\n"
        else:
            err.print(check_export(ensemble, weights, plan.data, pool))
        Seen.of(plan.data, dev, system.refit).save(folder)
        model = Path(scratch, "model")
        models.save_model(model, folder, ensemble.manifest.answer_columns(system), ensemble.needs, card)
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


def _int8_change(plan: Plan, ensemble: Ensemble, weights: Path, pool: Pool) -> str:
    """What it changes on dev, or on a sample of a large dev."""
    texts, system = plan.data.texts("dev"), ensemble.system
    rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_SCORED])
    texts, truth = [texts[row] for row in rows], plan.data.targets("dev")[rows]
    if seen := system.refit or plan.data.is_cross_fitted:  # the store has no answers of this model for dev
        before = Ensemble(weights, plan.spec.launcher.device).probabilities(texts)[0]
    else:
        before = system.predict(pool.votes(system.members, "dev"))[rows]
    after = ensemble.probabilities(texts)[0]
    return int8_change(truth, before, after, plan.task.metric, seen, system.decision)

"""Making a registered version of one of a study's systems."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities.model_registry import ModelVersion

from study.analysis.results import TaskResults, f1_scores
from study.analysis.stats.splits import SCORED
from study.core.hashing import digest
from study.core.terminal import err, out
from study.ensembles.system import System
from study.export.bundles import trunks_of
from study.export.card import model_card, serving_section
from study.export.forms import forms_for
from study.plan.plan import Plan
from study.report.sections.shipping import about_form, what_it_takes
from study.run import Study
from study.serving.ensemble import FORMAT, Manifest
from study.store.format import Tag
from study.tracking import models
from study.tracking.store import MlflowStore


def version_of(study: Study[MlflowStore], plan: Plan, name: str, system: System) -> ModelVersion:
    """Return the registered version that holds the system. If none does, build and register one."""
    engine, analysis = study.engine, study.analyses[plan.name]
    store, results, candidate = engine.store, analysis.results, analysis.candidates[system.name]
    card = model_card(plan.spec, plan.name, results, system)
    # A version shares its trunks' files, so it is made again when a damaged trunk has been.
    trunks = [trunk.info.run_id for trunk in trunks_of(store, plan, system, candidate.pool).values()]
    settings = plan.spec.exporting
    form, *fallbacks = forms_for(settings)
    if fallbacks:  # only building tells which form it gets
        form = study.builder.build(plan, candidate).form
    key = digest(
        FORMAT, candidate.pool.key(system), trunks, system.to_json(), card, form, results["positive"]
    )
    if found := models.find_version(store, name, key):
        return found
    built = study.builder.build(plan, candidate)
    described = built.described(candidate)
    if settings.int8 and not built.form.int8:
        err.print(f"{system.name} has no transformer, so int8 changes nothing.")
    err.print(*filter(None, [built.check, *about_form({**described, "passed_over": []})]))
    if "shipping" not in results:  # or else the closing lines have this
        out.print(what_it_takes(described, "The model"), *described["passed_over"])
    card += serving_section(results, system.name, described)
    with TemporaryDirectory() as scratch:
        model, columns = Path(scratch, "model"), Manifest.read(built.folder).answer_columns(system)
        models.save_model(model, built.folder, columns, built.needs, card)
        tags = {Tag.EXPORT_KEY: key} | _scores(results, system.name)
        if (point := plan.spec.operating_point) and system.decision.label is not None:
            tags[Tag.OPERATING_POINT] = json.dumps([point.label, *point.target])
        return models.register(store, engine.run_id, name, model, tags, card)


def _scores(task: TaskResults, system: str) -> dict[str, str]:
    tags = {"system": system}
    for split in SCORED:
        if scores := task["systems"][system]["served"][split]:
            tags |= {f"{split}_{metric}": str(round(value, 4)) for metric, value in f1_scores(scores).items()}
            tags[f"{split}_rows"] = str(scores["rows"])
    return tags

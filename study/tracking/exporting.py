"""Making a registered version of one of a study's systems."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mlflow.entities.model_registry import ModelVersion

from study.analysis.results import (
    TaskResults,
    f1_scores,
)
from study.analysis.splits import SCORED
from study.analysis.task import TaskAnalysis
from study.core.hashing import digest
from study.core.metrics import Floats, Ints
from study.core.terminal import err
from study.ensembles.system import System
from study.export.bundles import bundle, trunks_of
from study.export.card import int8_change, model_card
from study.export.checking import check_export
from study.export.forms import Form
from study.plan.plan import Plan
from study.serving.ensemble import FORMAT, Ensemble
from study.serving.seen import Seen
from study.store.format import Tag
from study.tracking import models
from study.tracking.store import MlflowStore

MOST_SCORED = 2000  # dev rows, for what int8 changes


def version_of(
    store: MlflowStore, run_id: str, plan: Plan, analysis: TaskAnalysis, name: str, system: System, form: Form
) -> ModelVersion:
    """The registered version that holds the system, new only if none does yet."""
    device = plan.spec.launcher.device
    card = model_card(plan.spec, plan.name, analysis.results, system)
    pool, dev = analysis.pools[system.name], analysis.candidates[system.name].probabilities["dev"]
    # A version shares its trunks' files, so it is made again when a damaged trunk has been.
    trunks = [trunk.info.run_id for trunk in trunks_of(store, plan, system, pool).values()]
    key = digest(FORMAT, pool.key(system), trunks, system.to_json(), card, form)
    if found := models.find_version(store, name, key):
        return found
    with bundle(store, plan, system, pool) as weights, TemporaryDirectory() as scratch:
        ensemble = Ensemble(folder := form.of(weights), device)
        if form.int8:
            if not any(bag[0].has_int8 for bag in ensemble.members.values()):
                err.print(f"{system.name} has no transformer, so int8 changes nothing.")
            change, dev = _int8_change(plan, analysis, ensemble, weights)
            err.print(change)
            card += f"\n## Int8\n\n{change}\n"
        else:
            err.print(check_export(ensemble, weights, plan.data, pool))
        usual, served = _dev_answers(analysis, system, dev)
        Seen.of(plan.data, usual, system.refit, None if system.decision.label is None else served).save(
            folder
        )
        model = Path(scratch, "model")
        models.save_model(model, folder, ensemble.manifest.answer_columns(system), ensemble.needs, card)
        tags = {Tag.EXPORT_KEY: key} | _scores(analysis.results, system.name)
        if (point := plan.spec.operating_point) and system.decision.label is not None:
            tags[Tag.OPERATING_POINT] = json.dumps([point.label, *point.target])
        return models.register(store, run_id, name, model, tags, card)


def _dev_answers(analysis: TaskAnalysis, system: System, dev: Floats) -> tuple[Ints, Ints]:
    """Without and with any operating point. Where neither changes, the cross-validated answer stays."""
    decision, known = system.decision, analysis.candidates[system.name].answers("dev")
    plain = decision.usual(analysis.candidates[system.name].probabilities["dev"])
    usual, served = (
        np.where(each == plain, known, each) for each in (decision.usual(dev), decision.apply(dev)[0])
    )
    return usual, served


def _scores(task: TaskResults, system: str) -> dict[str, str]:
    tags = {"system": system}
    for split in SCORED:
        if scores := task["systems"][system]["served"][split]:
            tags |= {f"{split}_{metric}": str(round(value, 4)) for metric, value in f1_scores(scores).items()}
            tags[f"{split}_rows"] = str(scores["rows"])
    return tags


def _int8_change(plan: Plan, analysis: TaskAnalysis, ensemble: Ensemble, weights: Path) -> tuple[str, Floats]:
    """What it changes on dev, or on a sample of a large dev, and dev's probabilities with that change."""
    texts, system = plan.data.texts("dev"), ensemble.system
    rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_SCORED])
    texts, truth = [texts[row] for row in rows], plan.data.targets("dev")[rows]
    if seen := system.refit or plan.data.is_cross_fitted:  # the store has no answers of this model for dev
        before = Ensemble(weights, plan.spec.launcher.device).probabilities(texts)[0]
    else:
        stored = system.predict(analysis.pools[system.name].votes(system.members, "dev"))
        before = system.discounted(stored[rows], texts)
    after, dev = (
        ensemble.probabilities(texts)[0],
        analysis.candidates[system.name].probabilities["dev"].copy(),
    )
    dev[rows] += after - before
    return int8_change(truth, before, after, plan.task.metric, seen, system.decision), dev

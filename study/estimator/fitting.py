"""Running the stages on a caller's rows, in a temporary store or in the caller's MLflow store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from study.analysis.splits import Json
from study.data.load import prepare
from study.data.reading import Reading
from study.data.task import TaskData
from study.engine.bundles import bundle
from study.engine.driver import Driver
from study.engine.engine import Engine
from study.engine.folder_store import FolderStore
from study.engine.inputs import inputs_of
from study.engine.stages.report import log_report
from study.engine.stages.train import train
from study.engine.store import Store
from study.report.write import results_of
from study.serving.card import model_card
from study.spec import Spec
from study.spec.load import build_spec

STUDY, TASK = "EnsembleClassifier", "posts"
SPEC_KEYS = ("families", "search", "combiners", "metric", "seed")


@contextmanager
def fitted(parameters: dict[str, Any], reading: Reading) -> Iterator[tuple[Json, Path, str]]:
    """The results, and the chosen system's folder and card. The folder lasts as long as the context."""
    spec, data = _spec(parameters, reading)
    inputs = {TASK: inputs_of(spec, TASK, data)}
    with ExitStack() as stack:
        store, driver = stack.enter_context(_opened(parameters["tracking"]))
        engine = stack.enter_context(Engine.open(spec, store, driver, "run", inputs))
        train(engine)
        engine.raise_problems()
        [plan] = engine.plans()
        analysis = engine.analysis(plan)
        results = log_report(engine) if parameters["tracking"] else results_of(spec, {TASK: analysis})
        assert analysis.chosen, "with no problem, every member has finished"
        folder = stack.enter_context(
            bundle(store, plan, analysis.chosen, analysis.pools[analysis.chosen.name])
        )
        yield results, folder, model_card(spec, TASK, analysis.results, analysis.chosen)


def _spec(parameters: dict[str, Any], reading: Reading) -> tuple[Spec, TaskData]:
    stated = {key: parameters[key] for key in SPEC_KEYS if parameters[key] is not None}
    launcher = {"kind": "processes", "workers": parameters["workers"], "device": parameters["device"]}
    blocks = {"name": STUDY, "tasks": {TASK: {"train": "X"}}, "launcher": launcher}
    if "families" in stated:
        spec = build_spec(blocks | stated, Path(STUDY))
        return spec, prepare(reading, spec.tasks[TASK])
    from study.spec.bare_table import BARE, recipe_for

    given = {key: value for key, value in stated.items() if key in ("metric", "seed")}
    bare = build_spec(blocks | BARE | given, Path(STUDY))
    data = prepare(reading, bare.tasks[TASK])
    return build_spec(blocks | BARE | recipe_for(bare, TASK, data) | stated, Path(STUDY)), data


@contextmanager
def _opened(tracking: object) -> Iterator[tuple[Store, type[Driver]]]:
    if tracking is None:
        with TemporaryDirectory() as folder:
            yield FolderStore(STUDY, Path(folder)), Driver
        return
    if not isinstance(tracking, str) or "://" not in tracking:
        raise ValueError(
            f"tracking must be an MLflow store's URI, such as 'sqlite:///mlflow.db', but got {tracking!r}."
        )
    from study.tracking.drivers import TrackedDriver
    from study.tracking.faults import explained_faults
    from study.tracking.store import MlflowStore

    with explained_faults():
        yield MlflowStore(STUDY, tracking), TrackedDriver

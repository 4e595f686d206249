"""Running the stages on a caller's rows, in a temporary store or in the caller's MLflow store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from study.analysis.splits import Json
from study.analysis.suspects import suspects
from study.core.files import copy_contents
from study.core.hashing import digest
from study.core.metrics import Floats, Ints
from study.data.load import prepare, usable
from study.data.reading import Reading
from study.data.task import TaskData
from study.engine.apart import apart
from study.engine.bundles import bundle
from study.engine.driver import Driver
from study.engine.engine import Engine
from study.engine.folder_store import FolderStore
from study.engine.inputs import inputs_of
from study.engine.planner import Planner
from study.engine.stages.cross_fit import out_of_fold
from study.engine.stages.report import log_report
from study.engine.stages.train import train
from study.engine.store import Store
from study.report.write import results_of
from study.serving.card import model_card
from study.serving.seen import Seen
from study.spec import Spec
from study.spec.load import build_spec

STUDY, TASK = "EnsembleClassifier", "posts"
Answers = dict[str, tuple[Floats, Ints]]  # probabilities and labels, by the `rows_key` of their rows
SPEC_KEYS = ("families", "search", "combiners", "time", "metric", "seed", "passages")


def fit(
    spec: Spec, data: TaskData, tracking: str | None, started: float, target: Path
) -> tuple[Json, str, Answers]:
    """Put the chosen system in `target`, and return the results, its card and any out-of-fold answers."""
    planner = Planner(spec, data, started) if spec.time else None
    spec, inputs = (planner.spec, planner.inputs) if planner else (spec, inputs_of(spec, TASK, data))
    with ExitStack() as stack:
        store, driver = stack.enter_context(_opened(tracking))
        engine = stack.enter_context(Engine.open(spec, store, driver, "run", {TASK: inputs}))
        (planner.train if planner else train)(engine)
        engine.raise_problems()
        [plan] = engine.plans()
        analysis = engine.analysis(plan)
        results = log_report(engine) if tracking else results_of(plan.spec, {TASK: analysis})
        assert analysis.chosen, "with no problem, every member has finished"
        folder = stack.enter_context(
            bundle(store, plan, analysis.chosen, analysis.pools[analysis.chosen.name])
        )
        dev = analysis.dev[analysis.chosen.name], analysis.dev_answers[analysis.chosen.name]
        Seen.of(data, dev[1], analysis.chosen.refit).save(folder)
        answers = {rows_key(data.splits["dev"]): dev} if data.is_cross_fitted else {}
        copy_contents(folder, target)
        return results, model_card(plan.spec, TASK, analysis.results, analysis.chosen), answers


def suspect_rows(
    spec: Spec, data: TaskData, reading: Reading, known: Answers, count: int | None
) -> pd.DataFrame:
    """Indexed by position. Rows that `fit` has not answered out of fold get quick members of their own."""
    rows = usable(reading.splits["train"], "train", []).droplevel("file")
    answers = known.get(rows_key(rows)) or apart(_out_of_fold, spec, rows, data)
    return suspects(rows, data, *answers, count)


def _out_of_fold(spec: Spec, rows: pd.DataFrame, data: TaskData) -> tuple[Floats, Ints]:
    judge = out_of_fold(spec, TASK, rows, data)
    return judge.probabilities["dev"], judge.answers("dev")


def rows_key(rows: pd.DataFrame) -> str:
    return digest(list(rows["text"]), list(rows["label"]))


def request(parameters: dict[str, Any], reading: Reading) -> tuple[Spec, TaskData]:
    stated = {key: parameters[key] for key in SPEC_KEYS if parameters[key] is not None}
    stated = {"metric": "macro_f1"} | stated if reading.several else stated
    workers = None if parameters["workers"] == -1 else parameters["workers"]  # scikit-learn's "every core"
    launcher = {"kind": "processes", "workers": workers, "device": parameters["device"]}
    blocks = {"name": STUDY, "tasks": {TASK: {"train": "X"}}, "launcher": launcher}
    if "families" not in stated:
        from study.spec.bare_table import BARE
        from study.spec.recipe import split_of, timed_recipe

        given = {key: value for key, value in stated.items() if key in ("metric", "seed", "time")}
        bare, posts = build_spec(blocks | BARE | given, Path(STUDY)), list(reading.splits["train"]["text"])
        task = {"train": "X"} | split_of(bare.tasks[TASK], posts)
        blocks = BARE | timed_recipe(bare, posts, reading.several) | blocks | {"tasks": {TASK: task}}
    spec = build_spec(blocks | stated, Path(STUDY))
    return spec, prepare(reading, spec.tasks[TASK])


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

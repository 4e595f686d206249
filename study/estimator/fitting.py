"""Running the stages on a caller's rows, in a temporary store or in the caller's MLflow store."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from study.analysis.results import Results
from study.analysis.suspects import suspects
from study.core.errors import UserError
from study.core.files import copy_contents
from study.core.hashing import digest
from study.core.metrics import Floats, Ints
from study.data.annotators.votes import are_tied
from study.data.load import drop_unusable_rows
from study.data.picks import Picks
from study.data.reading import RawSplits
from study.data.splits.history import History
from study.data.task import TaskData
from study.engine.engine import Tracking
from study.engine.processes.launchers import workers_ahead
from study.engine.processes.subprocesses import run_in_subprocess
from study.engine.stages.report import log_report
from study.estimator.names import cell_of
from study.estimator.saving import REFUSAL
from study.export.card import model_card, serving_section
from study.export.singles import set_aside
from study.plan.inputs import read_rows
from study.plan.setup import Setup, with_recipe
from study.report.write import results_of
from study.run import Study, out_of_fold, run_study, untracked
from study.spec import Spec
from study.spec.request import Request
from study.store.contract import Store
from study.store.evidence import gather

STUDY, TASK = "EnsembleClassifier", "posts"
Answers = dict[str, tuple[Floats, Ints]]  # probabilities and labels, by the `rows_key` of their rows
SPEC_KEYS = (
    "families",
    "search",
    "combiners",
    "time",
    "metric",
    "seed",
    "passages",
    "operating_point",
    "analysis",
)


def fit(
    spec: Spec, data: TaskData, tracking: str | None, started: float, target: Path, single: Path
) -> tuple[Results, str, Answers]:
    """Put the chosen system in `target`, and return the results, its card and any out-of-fold answers.

    The best single fine-tune, or why there is none, goes in `single`.
    """
    with ExitStack() as stack:
        stack.enter_context(workers_ahead(spec))
        where = stack.enter_context(untracked(STUDY) if tracking is None else _tracked(tracking))
        report = _log_report if tracking else lambda _: None
        study = stack.enter_context(run_study(spec, {TASK: data}, where, started, report))
        [plan], analysis = (engine := study.engine).plans(), study.analyses[TASK]
        assert analysis.chosen, "with no problem, every member has finished"
        chosen = analysis.candidates[analysis.chosen.name]
        dev = chosen.probabilities["dev"], chosen.answers("dev")
        answers = {rows_key(data.splits["dev"]): dev} if data.is_cross_fitted else {}
        copy_contents((built := study.builder.build(plan, chosen)).folder, target)
        card = model_card(plan.spec, TASK, analysis.results, chosen.system)
        card += serving_section(analysis.results, chosen.system.name, built.described(chosen))
        try:
            set_aside(engine.store, plan, gather(engine.store, plan), analysis, single)
        except UserError as error:
            (single / REFUSAL).write_text(str(error), "utf-8")
        return results_of(plan.spec, study.analyses), card, answers


def _log_report(study: Study[Store]) -> None:
    log_report(study.engine, study.analyses)


def suspect_rows(
    spec: Spec, data: TaskData, reading: RawSplits, known: Answers, count: int | None
) -> pd.DataFrame:
    """Rank suspect rows, indexed by position. Any that `fit` didn't cross-fit get quick members."""
    rows = drop_unusable_rows(reading.splits["train"], "train", []).droplevel("file")
    rows = rows[~are_tied(rows)]
    answers = known.get(rows_key(rows)) or run_in_subprocess(_out_of_fold, spec, rows, data)
    return suspects(rows, data, *answers, count)


def _out_of_fold(spec: Spec, rows: pd.DataFrame, data: TaskData) -> tuple[Floats, Ints]:
    system = out_of_fold(spec, TASK, rows, data)
    return system.probabilities["dev"], system.answers("dev")


def rows_key(rows: pd.DataFrame) -> str:
    return digest(list(rows["text"]), list(rows["label"]))


def request(
    parameters: dict[str, Any], reading: RawSplits, picks: Sequence[Picks] = ()
) -> tuple[Spec, TaskData]:
    stated = {key: parameters[key] for key in SPEC_KEYS if parameters[key] is not None}
    stated = {"metric": "macro_f1"} | stated if reading.multilabel else stated
    spelt = str if reading.multilabel else cell_of
    if isinstance(point := stated.get("operating_point"), dict) and point.get("label") is not None:
        stated["operating_point"] = point | {"label": spelt(point["label"])}
    if isinstance(analysis := stated.get("analysis"), dict) and analysis.get("positive") is not None:
        stated["analysis"] = analysis | {"positive": spelt(analysis["positive"])}
    workers = None if parameters["workers"] == -1 else parameters["workers"]  # scikit-learn's "every core"
    launcher = {"kind": "processes", "workers": workers, "device": parameters["device"]}
    blocks = {"name": STUDY, "tasks": {TASK: {"train": "X"}}, "launcher": launcher}
    asked = Request(blocks | stated | ({} if "families" in stated else {"export": {}}), Path(STUDY))
    spec = asked.spec() if "families" in stated else with_recipe(asked, reading).spec
    return spec, read_rows(Setup(spec, {TASK: reading}), TASK, History(picks=picks))


@contextmanager
def _tracked(tracking: object) -> Iterator[Tracking[Store]]:
    if not isinstance(tracking, str) or "://" not in tracking:
        raise ValueError(
            f"tracking must be an MLflow store's URI, such as 'sqlite:///mlflow.db', but got {tracking!r}."
        )
    from study.tracking.faults import explained_faults
    from study.tracking.processes.drivers import TrackedDriver
    from study.tracking.store import MlflowStore

    with explained_faults():
        store = MlflowStore(STUDY, tracking)
        yield Tracking(lambda: store, TrackedDriver, store)

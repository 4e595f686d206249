"""The `suspects` command."""

from pathlib import Path

import pandas as pd

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.select import select
from study.analysis.suspects import suspects as ranked
from study.core.errors import UserError
from study.core.terminal import err
from study.data.must_pass import MUST_PASS, are_train_only, must_pass_rows
from study.data.names import pluralize
from study.data.picks import PICKED
from study.data.reading import original_columns
from study.data.tables.tasks import Predictions, check_labelling_target, write_for_labelling
from study.data.tables.writing import append_columns
from study.data.task import FOLD, TaskData
from study.plan.setup import Setup
from study.run import out_of_fold
from study.spec import Spec
from study.store.contract import Store
from study.store.evidence import gather
from study.store.history import load_rows_with_history
from study.store.tasks import as_planned, locations
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def suspects(setup: Setup, target: Path, rows: int | None = None) -> None:
    """Write the training rows whose labels are likeliest to be wrong, worst first. Test rows are left out."""
    spec = setup.spec
    if len(spec.tasks) > 1:
        raise UserError(f"Suspects are of one task. Pick one with --task, from: {', '.join(spec.tasks)}.")
    [(name, task)] = spec.tasks.items()
    parts = (*task.train, task.dev, task.test)
    check_labelling_target(target, [part.path for part in parts if part and part.path])
    with explained_faults():
        store = MlflowStore.if_any(spec.name)
        data = load_rows_with_history(store, setup, name)
        earlier = store and locations(store, spec.name, name)
        is_whole = data.dev_folds == data.folds and not are_train_only(data.splits["train"]).any()
        is_answered = data.is_cross_fitted and is_whole
        system = _stored(store, spec, data) if store and earlier and is_answered else None
    is_carved = not (task.dev or task.dataset or data.is_cross_fitted)
    splits = ("train", "dev") if is_carved else ("train",)
    labelled = pd.concat([data.splits[split] for split in splits], ignore_index=True)
    labelled = labelled.fillna("").drop(must_pass_rows(data.splits["train"]).index)
    labelled = labelled[labelled["label"].ne("")]  # a tie has no label to doubt
    if system is None:
        err.print(
            "The store has no out-of-fold answers for these rows, so quick members are fitted for them."
        )
        system = out_of_fold(
            spec, name, labelled.drop(columns=[FOLD, PICKED, MUST_PASS], errors="ignore"), data
        )
    probabilities, answers = system.probabilities["dev"], system.answers("dev")
    found = ranked(labelled, data, probabilities, answers, rows)
    picked = labelled.loc[found.index]
    own = picked[["id", "text", "label"]] if task.dataset else original_columns(task).loc[picked["id"]]
    at = labelled.index.get_indexer(found.index)
    predictions = Predictions.of(
        list(picked["text"]), probabilities[at], answers[at], data.labels, data.target
    )
    place = write_for_labelling(target, append_columns(own, found), predictions)
    err.print(
        f"Wrote {len(found):,} of the {pluralize(len(labelled), 'training row')} to {place}. "
        "A model disagrees on hard posts too, so have a person read them."
    )


def _stored(store: Store, spec: Spec, data: TaskData) -> Candidate | None:
    [plan] = load_plans(store, as_planned(store, spec))
    is_same = plan.fingerprint == data.fingerprint()
    return select(plan.spec, plan.name, gather(store, plan)).chosen if is_same else None

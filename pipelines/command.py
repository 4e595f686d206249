"""A command's engine, on the MLflow store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from pipelines.overview import overview
from study.core.terminal import err
from study.data.task import TaskData
from study.engine.engine import Engine, Tracking, open_engine
from study.engine.processes.environment import end_with
from study.engine.processes.launchers import workers_ahead
from study.export.coverage import check_spec
from study.plan.inputs import read_inputs
from study.plan.setup import Setup
from study.store.history import load_rows_with_history
from study.tracking.faults import explained_faults
from study.tracking.processes.drivers import TrackedDriver
from study.tracking.store import MlflowStore


@contextmanager
def tracking_for(study: str) -> Iterator[Tracking[MlflowStore]]:
    # Taken out of the environment, so that no child process mistakes this run for its own.
    if adopted := os.environ.pop("MLFLOW_RUN_ID", None):
        end_with(os.getppid())  # `mlflow run` passes no signal on
    with explained_faults():
        store = partial(MlflowStore, study, experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"))
        yield Tracking(store, TrackedDriver, MlflowStore.if_any(study), adopted)


def shown_tables(setup: Setup, tracking: Tracking[MlflowStore]) -> dict[str, TaskData]:
    """Read each task's rows, and print an overview of them."""
    tables = {}
    for name in setup.spec.tasks:
        check_spec(setup.spec, name)
        tables[name] = load_rows_with_history(tracking.earlier, setup, name)
        err.print("\n  ".join([name, *overview(setup.spec, name, tables[name])]))
    return tables


@contextmanager
def open_command(setup: Setup, stage: str, reads_inputs: bool = True) -> Iterator[Engine[MlflowStore]]:
    """Check any inputs before anything is written, then open the store and the command's run."""
    ahead = workers_ahead(setup.spec, *MlflowStore.needs) if reads_inputs else nullcontext()
    with ahead, tracking_for(setup.spec.name) as tracking:
        inputs = read_inputs(setup.spec, shown_tables(setup, tracking)) if reads_inputs else None
        with open_engine(setup.spec, inputs, tracking, stage) as command:
            yield command

"""A command's engine, on the MLflow store."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pipelines.overview import overview
from study.core.terminal import err
from study.engine.engine import Engine
from study.engine.history import rows_after
from study.engine.inputs import read_inputs
from study.engine.planner import Planner
from study.engine.tasks import as_planned
from study.engine.watchdog import end_with
from study.spec import Spec
from study.tracking.drivers import TrackedDriver
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


@dataclass
class Command(Engine):
    store: MlflowStore  # with its registry
    planner: Planner | None = None  # if `run` has a time


@contextmanager
def open_command(
    spec: Spec, stage: str, reads_inputs: bool, started: float | None = None
) -> Iterator[Command]:
    """Check the inputs before anything is written, then open the store and the command's run."""
    # Taken out of the environment, so that no child process mistakes this run for its own.
    if adopted := os.environ.pop("MLFLOW_RUN_ID", None):
        end_with(os.getppid())  # `mlflow run` passes no signal on
    with explained_faults():
        earlier = MlflowStore.if_any(spec.name) if reads_inputs else None
        tables = {name: rows_after(earlier, spec, name) for name in spec.tasks if reads_inputs}
    for name, data in tables.items():
        err.print("\n  ".join([name, *overview(spec, data)]))
    planner = None
    if spec.time and stage == "run":
        [name], started = spec.tasks, started or time.monotonic()
        planner = Planner(spec, tables[name], started)
        spec, inputs = planner.spec, {name: planner.inputs}
    else:
        inputs = read_inputs(spec, tables)
    with explained_faults():
        store = MlflowStore(spec.name, experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"))
        spec = spec if inputs else as_planned(store, spec)
        with Command.open(spec, store, TrackedDriver, stage, inputs or None, adopted) as command:
            command.planner = planner
            yield command

"""A command's engine, on the MLflow store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from study.engine.engine import Engine
from study.engine.inputs import read_inputs
from study.engine.watchdog import end_with
from study.spec import Spec
from study.tracking.drivers import TrackedDriver
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


@dataclass(frozen=True)
class Command(Engine):
    store: MlflowStore  # with its registry


@contextmanager
def open_command(spec: Spec, stage: str, reads_inputs: bool) -> Iterator[Command]:
    """Check the inputs before anything is written, then open the store and the command's run."""
    # Taken out of the environment, so that no child process mistakes this run for its own.
    if adopted := os.environ.pop("MLFLOW_RUN_ID", None):
        end_with(os.getppid())  # `mlflow run` passes no signal on
    inputs = read_inputs(spec) if reads_inputs else None
    with explained_faults():
        store = MlflowStore(spec.name, experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"))
        with Command.open(spec, store, TrackedDriver, stage, inputs, adopted) as command:
            yield command

"""What the stages of one command share."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from study.errors import StudyError
from study.inputs import read_inputs
from study.plan import Plan
from study.spec import Spec
from study.tracking.crew import Crew
from study.tracking.plans import load_plans
from study.tracking.store import Store
from study.tracking.tasks import record_task


@dataclass(frozen=True)
class Command:
    spec: Spec
    store: Store
    run_id: str  # the command's own run, which gets the report
    crew: Crew
    resources: ExitStack  # closed when the command ends

    def plans(self) -> list[Plan]:
        """As the store stands now: a search that has finished changes them."""
        return load_plans(self.store, self.spec)


@contextmanager
def open_command(spec: Spec, stage: str, reads_inputs: bool) -> Iterator[Command]:
    """Check the inputs before anything is written, then open the store and the command's run."""
    inputs = read_inputs(spec) if reads_inputs else {}
    # Taken out of the environment, so that no child process mistakes this run for its own.
    adopted = os.environ.pop("MLFLOW_RUN_ID", None)
    store = Store(spec.name, experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"))
    run_id = adopted or store.start(f"{spec.name} {stage}")
    with store.running(run_id), ExitStack() as resources:
        store.set_tags(run_id, {"mlflow.runName": f"{spec.name} {stage}", "study.stage": stage})
        store.client.log_dict(run_id, spec.model_dump(mode="json"), "spec.yaml")
        for name, task in inputs.items():
            record_task(store, spec, name, task)
        crew = Crew(store, spec.launcher)
        resources.callback(crew.stop)
        yield Command(spec, store, run_id, crew, resources)
        if crew.failures:
            raise StudyError(
                f"{len(crew.failures)} of the members failed. Their runs hold the logs, and the same command "
                "tries them again."
            )

"""What the stages of one command share."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from study.core.errors import StudyError
from study.engine.inputs import Inputs, read_inputs
from study.engine.plan import Plan
from study.engine.scheduler import Crew
from study.engine.slots import COPIES, gpus, slots
from study.engine.tasks import record_task, stored_inputs
from study.engine.watchdog import end_with
from study.members.kinds import KINDS
from study.spec import Spec
from study.tracking.drivers import Presence, kill_if_running, presence_tags, reap
from study.tracking.faults import explained_faults
from study.tracking.plans import tuned
from study.tracking.store import Store


@dataclass(frozen=True)
class Command:
    spec: Spec
    store: Store
    inputs: dict[str, Inputs]  # by task; they stay as they are, whatever another command records
    presence: Presence
    resources: ExitStack  # closed when the command ends
    setbacks: list[str] = field(default_factory=list)  # searches that could not finish

    @property
    def run_id(self) -> str:
        """The command's own run, which gets the report."""
        return self.presence.run_id

    def plans(self) -> list[Plan]:
        """As the store stands now: a search that has finished changes them."""
        return [tuned(self.store, Plan(self.spec, name, inputs)) for name, inputs in self.inputs.items()]

    def awaits_search(self, plan: Plan, family: str) -> bool:
        """Whether its search has just broken off, so that members trained now would be the wrong ones."""
        return bool(self.setbacks) and family in plan.searched and family not in plan.outcomes

    def problems(self) -> list[str]:
        failed = len(self.crew.failures) if "crew" in vars(self) else 0
        members = (
            f"{failed} of the members failed. Their runs hold the logs, and the same command tries again."
        )
        return self.setbacks + [members] * bool(failed)

    @cached_property
    def crew(self) -> Crew:
        settings = self.spec.launcher
        largest = max(
            profile.weight_bytes + profile.trunk_bytes // COPIES  # a trunk is in memory once
            for each in self.inputs.values()
            for profile in each.profiles.values()
        )
        uses_torch = any("torch" in KINDS[family.kind].needs for family in self.spec.families.values())
        crew = Crew(self.presence, settings, slots(settings, largest, gpus(settings, uses_torch)))
        self.resources.callback(crew.stop)
        return crew


@contextmanager
def open_command(spec: Spec, stage: str, reads_inputs: bool) -> Iterator[Command]:
    """Check the inputs before anything is written, then open the store and the command's run."""
    # Taken out of the environment, so that no child process mistakes this run for its own.
    if adopted := os.environ.pop("MLFLOW_RUN_ID", None):
        end_with(os.getppid())  # `mlflow run` passes no signal on
    inputs = read_inputs(spec) if reads_inputs else None
    with explained_faults(), ExitStack() as resources:
        store = Store(spec.name, experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"))
        reap(store)
        if inputs is None:
            inputs = {name: stored_inputs(store, spec, name) for name in spec.tasks}
        else:
            inputs = {name: record_task(store, spec, name, each) for name, each in inputs.items()}
        tags = presence_tags() | {"mlflow.runName": f"{spec.name} {stage}", "study.stage": stage}
        run_id = resources.enter_context(
            store.running(adopted or store.start(tags["mlflow.runName"], tags=tags))
        )
        store.set_tags(run_id, tags)
        store.client.log_dict(run_id, spec.model_dump(mode="json"), "spec.yaml")
        presence = Presence(store, run_id)
        resources.callback(_leave, presence)
        command = Command(spec, store, inputs, presence, resources)
        yield command
        if problems := command.problems():
            raise StudyError("\n".join(problems))


def _leave(presence: Presence) -> None:
    presence.stopping.set()
    for run in presence.store.find(status="RUNNING", command=presence.run_id):
        kill_if_running(presence.store, run.info.run_id)

"""The `pack` command."""

from pathlib import Path

from study.core.terminal import out
from study.engine.packing import pack_task
from study.engine.tasks import as_planned, begun_tasks
from study.engine.tuning import load_plans
from study.spec import Spec
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def pack(spec: Spec, folder: Path) -> None:
    """Write each finished member as a small file that `unpack` can add to another store."""
    with explained_faults():
        store = MlflowStore.existing()
        for plan in load_plans(store, begun_tasks(store, as_planned(store, spec))):
            new, old = pack_task(store, plan, folder)
            if new or old:
                out.print(f"{plan.name}: {new} packed, {old} already in {folder.resolve() / plan.name}")
            else:
                out.print(f"{plan.name}: no member with this spec's settings has finished yet.")

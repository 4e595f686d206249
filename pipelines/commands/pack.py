"""The `pack` command."""

from pathlib import Path

from study.core.terminal import out
from study.plan.setup import Setup
from study.store.packs.writing import pack_task
from study.store.tasks import as_planned, begun_tasks
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def pack(setup: Setup, folder: Path) -> None:
    """Write each finished member as a small file that `unpack` can add to another store."""
    spec = setup.spec
    with explained_faults():
        store = MlflowStore.existing()
        for plan in load_plans(store, begun_tasks(store, as_planned(store, spec))):
            new, old = pack_task(store, plan, folder)
            if new or old:
                out.print(f"{plan.name}: {new} packed, {old} already in {folder.resolve() / plan.name}")
            else:
                out.print(f"{plan.name}: no member with this spec's settings has finished yet.")

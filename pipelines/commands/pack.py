"""The `pack` command."""

from pathlib import Path

from study.core.terminal import out
from study.data.names import pluralize
from study.plan.setup import Setup
from study.search.trials import quiet_optuna
from study.store.packs.writing import pack_search, pack_task
from study.store.tasks import as_planned, begun_tasks
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def pack(setup: Setup, folder: Path) -> None:
    """Write each finished member, and each search so far, as a small file that `unpack` can read."""
    spec = setup.spec
    with explained_faults(), quiet_optuna():
        store = MlflowStore.existing()
        for plan in load_plans(store, begun_tasks(store, as_planned(store, spec))):
            for family in plan.searched:
                trials, is_new = pack_search(store, plan, family, folder)
                if trials or is_new:
                    state = "packed" if is_new else "already there"
                    out.print(
                        f"{plan.name}: the search of {family}, with {pluralize(trials, 'trial')}, is {state}"
                    )
            new, old = pack_task(store, plan, folder, store.curve)
            if new or old:
                out.print(f"{plan.name}: {new} packed, {old} already in {folder.resolve() / plan.name}")
            else:
                out.print(f"{plan.name}: no bag member with this spec's settings has finished yet.")

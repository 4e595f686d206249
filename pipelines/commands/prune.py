"""The `prune` command."""

from study.core.errors import UserError
from study.core.terminal import out
from study.tracking import pruning
from study.tracking.drivers import live_commands
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def prune(delete: bool = False) -> None:
    """Show the weights and features that no study can use any more, and delete them if told to."""
    with explained_faults():
        store = MlflowStore.existing()
        spares = pruning.spare_parts(store)
        if delete and live_commands(store):
            raise UserError("A command is running on this store, and may need them. Prune when it has ended.")
        for spare in spares:
            out.print(f"{spare.size / 1e6:10,.1f} MB  {spare.part:<8}  {spare.run.info.run_name}")
            if delete:
                pruning.delete(store, spare)
    total = f"{sum(spare.size for spare in spares) / 1e6:,.1f} MB"
    advice = f"Freed {total}." if delete else f"`study prune --delete` would free {total}. Predictions stay."
    out.print(advice if spares else "Nothing to free.")

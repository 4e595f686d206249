"""The `prune` command."""

from study.core.errors import UserError
from study.core.terminal import out
from study.tracking.faults import explained_faults
from study.tracking.processes.drivers import live_commands
from study.tracking.pruning import spares
from study.tracking.store import MlflowStore


def prune(delete: bool = False) -> None:
    """Show the versions, weights and features that nothing needs any more, and delete them if told to."""
    with explained_faults():
        store = MlflowStore.existing()
        found, size = spares(store), 0
        if delete and live_commands(store):
            raise UserError("A command is running on this store, and may need them. Prune when it has ended.")
        for spare in found:
            out.print(f"{spare.size / 1e6:10,.1f} MB  {spare.kind:<8}  {spare.name}")
            freed = spare.delete() if delete else None
            size += spare.size if freed is None else freed
    total = f"{size / 1e6:,.1f} MB"
    advice = f"Freed {total}." if delete else f"`study prune --delete` would free {total}. Predictions stay."
    out.print(advice if found else "Nothing to free.")

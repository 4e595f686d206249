"""The `rollback` command."""

from study.core.terminal import out
from study.serving.saved import REGISTRY
from study.spec.model import Export
from study.tracking.aliases import roll_back
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def rollback(model: str, version: int | None = None) -> None:
    """Give an alias back to the version that held it before."""
    name, _, alias = model.removeprefix(REGISTRY).partition("@")
    alias = alias or Export().alias
    with explained_faults():
        was, now = roll_back(MlflowStore.existing(), name, alias, str(version) if version else None)
    out.print(f"Model: {REGISTRY}{name}@{alias} (version {now}, in place of version {was})")

"""The `export` command, when it is given a registered model in place of a spec."""

from pathlib import Path
from typing import Any

from study.core.errors import UserError
from study.tracking import aliases, publishing
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def deploy(model: str, folder: Path | None = None, **flags: Any) -> None:
    """Write a registered version as a folder. Nothing is built, and no alias moves."""
    if not folder or any(flags.values()):
        raise UserError(f"{model} is written as it was registered. Give it --out FOLDER, and no other flag.")
    with explained_faults():
        store = MlflowStore.existing()
        publishing.deploy(store, *aliases.named(store, model), folder)

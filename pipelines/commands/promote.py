"""The `promote` command."""

from study.core.errors import UserError
from study.core.terminal import out
from study.serving.saved import REGISTRY
from study.spec.model import Export, checked_alias
from study.tracking import aliases
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def promote(model: str, alias: str | None = None) -> None:
    """Give an alias to a version, whatever the evidence."""
    try:
        alias = checked_alias(alias or Export().alias)
    except ValueError as error:
        raise UserError(str(error)) from None
    with explained_faults():
        store = MlflowStore.existing()
        name, version = aliases.named(store, model)
        was = aliases.promote(store, name, alias, version)
    replaced = "" if was in (None, version) else f", in place of version {was}"
    out.print(f"Model: {REGISTRY}{name}@{alias} (version {version}{replaced})")

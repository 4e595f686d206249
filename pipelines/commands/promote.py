"""The `promote` command."""

from study.core.errors import UserError
from study.core.terminal import out
from study.serving.saved import REGISTRY
from study.spec.model import Export, checked_alias
from study.tracking import aliases, registry
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def promote(model: str, alias: str | None = None) -> None:
    """Give an alias to a version, whatever the evidence."""
    try:
        alias = checked_alias(alias or Export().alias)
    except ValueError as error:
        raise UserError(str(error)) from None
    path, _, held = model.removeprefix(REGISTRY).partition("@")
    name, _, number = path.partition("/")
    with explained_faults():
        store = MlflowStore.existing()
        if not (version := aliases.holder(store, name, held) if held else number):
            raise UserError(
                f"{model} names no version. Give {REGISTRY}NAME/VERSION or {REGISTRY}NAME@ALIAS. "
                f"{registry.contents(store)}"
            )
        was = aliases.promote(store, name, alias, version)
    replaced = "" if was in (None, version) else f", in place of version {was}"
    out.print(f"Model: {REGISTRY}{name}@{alias} (version {version}{replaced})")

"""Moving a registered model's aliases, and moving them back."""

from mlflow.entities.model_registry import ModelVersion

from study.core.errors import UserError
from study.serving.saved import REGISTRY
from study.spec.model import STUDENT
from study.store.format import Tag
from study.tracking import registry
from study.tracking.store import MlflowStore

CHALLENGERS = ("challenger", f"{STUDENT}-challenger")  # of the latest versions that were refused an alias


def challenger_to(alias: str) -> str:
    return CHALLENGERS[alias == STUDENT]


def holder(store: MlflowStore, name: str, alias: str) -> str | None:
    return (registry.aliases_of(store, name) or {}).get(alias)


def named(store: MlflowStore, model: str) -> tuple[str, str]:
    """Return the name and the version that an address in the registry stands for."""
    path, _, alias = model.removeprefix(REGISTRY).partition("@")
    name, _, number = path.partition("/")
    if not (version := holder(store, name, alias) if alias else number):
        raise UserError(
            f"{model} names no version. Give {REGISTRY}NAME/VERSION or {REGISTRY}NAME@ALIAS. "
            f"{registry.contents(store)}"
        )
    _check(store, name, _versions(store, name), version, "Name one")
    return name, version


def move(store: MlflowStore, name: str, alias: str, version: str) -> None:
    """Give the alias to a version, and tag that with the one that it replaces."""
    if (previous := holder(store, name, alias)) not in (None, version):
        store.client.set_model_version_tag(name, version, Tag.REPLACED + alias, previous)
    _give(store, name, alias, version)


def promote(store: MlflowStore, name: str, alias: str, version: str) -> str | None:
    """Give the alias to a version that a person has named, and return its previous holder."""
    previous = holder(store, name, alias)
    move(store, name, alias, version)
    return previous


def roll_back(store: MlflowStore, name: str, alias: str, version: str | None) -> tuple[str, str]:
    """Give the alias to the version named, or else to its previous holder. Return (from, to)."""
    if not (current := holder(store, name, alias)):
        raise UserError(f"There is no {REGISTRY}{name}@{alias}. {registry.contents(store)}")
    versions = _versions(store, name)
    if not (target := version or versions[current].tags.get(Tag.REPLACED + alias)):
        raise UserError(
            f"{name} knows of no holder before version {current}. "
            f"Name one with --to, from: {', '.join(versions)}."
        )
    _check(store, name, versions, target, "Name one with --to")
    store.client.set_model_version_tag(name, current, Tag.WITHDRAWN + alias, target)
    _give(store, name, alias, target)
    return current, target


def _give(store: MlflowStore, name: str, alias: str, version: str) -> None:
    store.client.set_registered_model_alias(name, alias, version)
    if Tag.WITHDRAWN + alias in store.client.get_model_version(name, version).tags:
        store.client.delete_model_version_tag(name, version, Tag.WITHDRAWN + alias)


def _versions(store: MlflowStore, name: str) -> dict[str, ModelVersion]:
    """Return a model's versions in order. Filters can't escape a quote, but `model_name` leaves none."""
    if "'" in name or registry.aliases_of(store, name) is None:
        raise UserError(f"There is no {REGISTRY}{name}. {registry.contents(store)}")
    found = sorted(registry.versions(store, f"name = '{name}'"), key=lambda each: int(each.version))
    return {str(each.version): each for each in found}


def _check(store: MlflowStore, name: str, versions: dict[str, ModelVersion], target: str, fix: str) -> None:
    if target not in versions:
        raise UserError(f"{name} has no version {target}. {fix}, from: {', '.join(versions)}.")
    if registry.is_lost(store, versions[target]):
        raise UserError(f"The files of version {target} are gone. Restore {store.home}, or name another.")

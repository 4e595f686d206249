"""Moving a registered model's aliases, and moving them back."""

from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.artifacts
from mlflow.exceptions import MlflowException

from study.core.errors import UserError
from study.engine.format import Tag
from study.serving.saved import ENSEMBLE, REGISTRY
from study.serving.seen import SEEN, Seen
from study.tracking.store import MlflowStore

CHALLENGER = "challenger"  # the alias of the latest version that was refused another


def holder(store: MlflowStore, name: str, alias: str) -> str | None:
    version = store.client.get_registered_model(name).aliases.get(alias)
    return None if version is None else str(version)


def move(store: MlflowStore, name: str, alias: str, version: str) -> None:
    """The version remembers which one it took the alias from."""
    if (previous := holder(store, name, alias)) not in (None, version):
        store.client.set_model_version_tag(name, version, Tag.REPLACED + alias, previous)
    store.client.set_registered_model_alias(name, alias, version)


def roll_back(store: MlflowStore, name: str, alias: str, version: str | None) -> tuple[str, str]:
    """Give the alias to the version named, or else to its previous holder. It returns from and to."""
    known = {each.name: each.aliases for each in store.client.search_registered_models()}
    if alias not in known.get(name, {}):
        names = ", ".join(f"{REGISTRY}{model}@{each}" for model in known for each in known[model])
        raise UserError(f"There is no {REGISTRY}{name}@{alias}. This store has: {names or 'no model'}.")
    current = str(known[name][alias])
    versions = {str(each.version): each for each in store.client.search_model_versions(f"name = '{name}'")}
    target = version or versions[current].tags.get(Tag.REPLACED + alias)
    if target not in versions:
        problem = f"has no version {version}" if version else f"knows of no holder before version {current}"
        raise UserError(
            f"{name} {problem}. Name one with --to, from: {', '.join(sorted(versions, key=int))}."
        )
    store.client.set_registered_model_alias(name, alias, str(target))
    return current, str(target)


def seen_by(store: MlflowStore, name: str, version: str) -> Seen | None:
    """Without fetching the version's weights."""
    with TemporaryDirectory() as scratch, store.as_global():
        try:
            location = f"{store.client.get_model_version_download_uri(name, version)}/{ENSEMBLE}/{SEEN}"
            mlflow.artifacts.download_artifacts(location, dst_path=scratch, tracking_uri=store.uri)
        except (MlflowException, OSError):
            return None
        return Seen.load(Path(scratch))

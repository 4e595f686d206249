"""Reading the model registry, whose searches answer a page at a time."""

from pathlib import Path

from mlflow.entities.model_registry import ModelVersion as ModelVersion
from mlflow.exceptions import MlflowException

from study.serving.saved import ENSEMBLE, REGISTRY
from study.tracking.artifacts import local_path
from study.tracking.store import MlflowStore, pages

MOST_NAMED = 20  # in a message


def all_aliases(store: MlflowStore) -> dict[str, dict[str, str]]:
    """Return, for each registered model, the version that holds each of its aliases."""
    return {
        model.name: {alias: str(version) for alias, version in model.aliases.items()}
        for model in pages(store.client.search_registered_models)
    }


def aliases_of(store: MlflowStore, name: str) -> dict[str, str] | None:
    """Return the version that holds each of a model's aliases, or None if no model has the name."""
    try:
        model = store.client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        return None
    return {alias: str(version) for alias, version in model.aliases.items()}


def versions(store: MlflowStore, query: str | None = None) -> list[ModelVersion]:
    return list(pages(store.client.search_model_versions, query))


def location(store: MlflowStore, version: ModelVersion) -> str:
    return str(store.client.get_model_version_download_uri(version.name, version.version))


def folder_of(store: MlflowStore, version: ModelVersion) -> Path | None:
    """Return a version's local folder, or None if a server keeps its files."""
    return local_path(location(store, version))


def is_lost(store: MlflowStore, version: ModelVersion) -> bool:
    folder = folder_of(store, version)
    return folder is not None and not (folder / ENSEMBLE).is_dir()


def contents(store: MlflowStore) -> str:
    """List the registry's aliases, for a message about a name that it lacks."""
    names = [f"{REGISTRY}{name}@{alias}" for name, held in all_aliases(store).items() for alias in held]
    rest = [f"and {len(names) - MOST_NAMED:,} more"] if len(names) > MOST_NAMED else []
    return f"This store has: {', '.join(names[:MOST_NAMED] + rest) or 'no model'}."

"""Exported models: writing one in MLflow's format, registering it, and finding it again."""

import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema

from study.core.errors import UserError
from study.core.files import copy_contents
from study.serving.ensemble import Manifest
from study.serving.saved import CARD, ENSEMBLE, REGISTRY, checked_folder, is_registered
from study.store.format import Tag
from study.tracking import aliases, registry
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore

PACKAGE = Path(__file__).parents[1]
LONGEST_DESCRIPTION = 5000  # of a version in the registry
ALWAYS = ("filelock", "numpy", "pydantic", "safetensors")
FOR_MLFLOW = ("mlflow", "pandas")
FOR_SERVER = ("fastapi", "prometheus-client", "py3langid", "pyarrow", "starlette", "uvicorn")
PLAIN_REQUIREMENTS = "requirements-plain.txt"  # for use from Python, without MLflow
SERVER_REQUIREMENTS = "requirements-server.txt"  # for `python -m study.server`
FOR_TEXT = ("confusable-homoglyphs", "contractions", "emoji", "regex", "wordninja")
EXAMPLE = ["Thanks, that was a great help.", "Nobody asked you."]  # made up, so that no user's post travels


def save_model(folder: Path, bundle: Path, columns: dict[str, str], needs: Iterable[str], card: str) -> None:
    """Write a bundle as an MLflow model, with the package's code, which no index serves by name."""
    inputs = Manifest.read(bundle).text_columns
    outputs = Schema([ColSpec(kind, name) for name, kind in columns.items()])
    # MLflow would refuse a plain list of posts if the signature named their column, so only a pair's does.
    pair = Schema([ColSpec("string", name) for name in inputs]) if len(inputs) > 1 else None
    plain = {*ALWAYS, *FOR_TEXT, *needs}
    # MLflow refuses a bundle's links, so it is given an empty folder in its place.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        Path(scratch, "ensemble").mkdir()
        mlflow.pyfunc.save_model(
            str(folder),
            python_model=shutil.copy(Path(__file__).with_name("served.py"), scratch),
            artifacts={"ensemble": str(Path(scratch, "ensemble"))},
            code_paths=[str(PACKAGE)],
            signature=ModelSignature(pair, outputs),
            input_example=pd.DataFrame(dict.fromkeys(inputs, EXAMPLE), dtype=object),
            pip_requirements=_pins({*plain, *FOR_MLFLOW}),
            uv_project_path=scratch,  # or it takes the pyproject.toml and uv.lock of the caller's folder
        )
    _without_paths(folder / "MLmodel")
    copy_contents(bundle, folder / ENSEMBLE)
    (folder / CARD).write_text(card, "utf-8")
    for file, names in {PLAIN_REQUIREMENTS: plain, SERVER_REQUIREMENTS: {*plain, *FOR_SERVER}}.items():
        (folder / file).write_text("\n".join(_pins(names)) + "\n")


def _without_paths(file: Path) -> None:
    """Replace this machine's paths in an MLmodel file with paths inside the model."""
    model = Model.load(file)
    flavor = model.flavors[mlflow.pyfunc.FLAVOR_NAME]
    flavor["artifacts"]["ensemble"]["uri"] = ENSEMBLE
    flavor["model_code_path"] = Path(flavor["model_code_path"]).name
    model.save(file)


def _pins(names: set[str]) -> list[str]:
    """Pin the installed versions, without a build's suffix such as +cpu, which a plain index lacks."""
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def model_name(study: str, task: str) -> str:
    """Return the registered name. The task's part is safe, and cleaning would strip some scripts' vowels."""
    return task if study == task else re.sub(r"[^\w-]+", "-", study) + f"-{task}"


def find_version(store: MlflowStore, name: str, key: str) -> ModelVersion | None:
    versions = registry.versions(store, f"tags.`{Tag.EXPORT_KEY}` = '{key}'")
    return next((each for each in versions if each.name == name and not registry.is_lost(store, each)), None)


def register(
    store: MlflowStore, run_id: str, name: str, folder: Path, tags: dict[str, str], card: str
) -> ModelVersion:
    client = store.client
    title = " ".join([name, *re.findall(r"[^/:.%'\"]+", tags["system"])])  # MLflow refuses these in a name
    model = client.create_logged_model(store.experiment_id, title, run_id)
    status: Literal["READY", "FAILED"] = "FAILED"
    try:
        client.log_model_artifacts(model.model_id, str(folder))
        status = "READY"
    finally:
        client.finalize_logged_model(model.model_id, status)
    client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    with store.lock:
        if registry.aliases_of(store, name) is None:
            client.create_registered_model(name)
    with store.as_global():
        return client.create_model_version(
            name, model.model_uri, run_id, tags, description=_description(card), model_id=model.model_id
        )


def _description(card: str) -> str:
    """Cut the card to the paragraphs that fit the registry's limit, which some databases count in bytes."""
    if len(card.encode()) <= LONGEST_DESCRIPTION:
        return card
    rest = f"\n\nThe rest is in the model's {CARD}."
    start = card.encode()[: LONGEST_DESCRIPTION - len(rest)].decode(errors="ignore")
    return (start.rpartition("\n\n")[0] or start) + rest


@contextmanager
def model_folder(model: str, tracking: str | None = None) -> Iterator[Path]:
    """Yield an exported model's folder on the local disk, given that or its name in the registry."""
    if not is_registered(model):
        yield checked_folder(model)
        return
    store = MlflowStore.existing(tracking)
    with TemporaryDirectory() as scratch:
        try:
            with store.as_global():
                folder = mlflow.artifacts.download_artifacts(
                    model, dst_path=scratch, tracking_uri=store.uri, registry_uri=store.uri
                )
        except (MlflowException, OSError) as error:
            raise UserError(f"{model} can't be loaded: {error}\n{_advice(store, model)}") from None
        if not Path(folder, ENSEMBLE).is_dir():
            raise UserError(f"{model} holds no ensemble.\n{_advice(store, model)}")
        yield Path(folder)


class RegistrySource:
    """An address in the registry, for a server to follow. Its versions are named NAME/NUMBER."""

    def __init__(self, model: str) -> None:
        with explained_faults():
            self._model, self._store = model, MlflowStore.existing()

    def version(self) -> str:
        with explained_faults():
            return "/".join(aliases.named(self._store, self._model))

    def folder(self, version: str) -> AbstractContextManager[Path]:
        return model_folder(REGISTRY + version, self._store.uri)


def _advice(store: MlflowStore, model: str) -> str:
    name, _, alias = model.removeprefix(REGISTRY).partition("@")
    if not (number := (registry.aliases_of(store, name) or {}).get(alias)):
        return registry.contents(store)
    if registry.is_lost(store, store.client.get_model_version(name, number)):
        return f"The registry knows it, but its files are gone. Restore {store.home}, or `study run` again."
    return "The registry knows it. Check that this account may read its files, and try again."

"""Exported models: writing one in MLflow's format, registering it, and finding it again."""

import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from study.core.errors import UserError
from study.tracking.store import Store

PACKAGE = Path(__file__).parents[1]
ENSEMBLE = "artifacts/ensemble"
ALWAYS = ("mlflow", "numpy", "pandas", "pydantic", "safetensors", "scipy")
FOR_TEXT = ("contractions", "emoji", "regex", "wordninja")
EXAMPLE = ["Thanks, that was a great help.", "Nobody asked you."]  # made up, so that no user's post travels


def save_model(folder: Path, bundle: Path, columns: dict[str, str], needs: Iterable[str], card: str) -> None:
    """The package's code goes along, as no index serves it by name."""
    outputs = Schema([ColSpec(kind, name) for name, kind in columns.items()])
    # Without a build's suffix, such as +cpu, which a plain index doesn't have.
    pins = [f"{name}=={version(name).partition('+')[0]}" for name in sorted({*ALWAYS, *FOR_TEXT, *needs})]
    # MLflow refuses a bundle's links and records its sources' paths, so it is given stand-ins.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        Path(scratch, "ensemble").mkdir()
        mlflow.pyfunc.save_model(
            str(folder),
            python_model=shutil.copy(Path(__file__).with_name("served.py"), scratch),
            artifacts={"ensemble": str(Path(scratch, "ensemble"))},
            code_paths=[str(PACKAGE)],
            signature=ModelSignature(Schema([ColSpec("string", "text")]), outputs),
            input_example=pd.DataFrame({"text": EXAMPLE}, dtype=object),
            pip_requirements=pins,
        )
    shutil.copytree(bundle, folder / ENSEMBLE, dirs_exist_ok=True)
    (folder / "MODEL_CARD.md").write_text(card, "utf-8")


def model_name(study: str, task: str) -> str:
    return re.sub(r"[^\w-]+", "-", study if study == task else f"{study}-{task}")


def find_version(store: Store, name: str, key: str) -> ModelVersion | None:
    versions = store.client.search_model_versions(f"tags.`study.export_key` = '{key}'")
    return next((each for each in versions if each.name == name), None)


def register(store: Store, run_id: str, name: str, folder: Path, key: str, card: str) -> ModelVersion:
    client = store.client
    model = client.create_logged_model(store.experiment_id, name, run_id)
    status: Literal["READY", "FAILED"] = "FAILED"
    try:
        client.log_model_artifacts(model.model_id, str(folder))
        status = "READY"
    finally:
        client.finalize_logged_model(model.model_id, status)
    client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    with store.lock:
        if not client.search_registered_models(f"name = '{name}'"):  # `model_name` leaves no quote in it
            client.create_registered_model(name)
    tags = {"study.export_key": key}
    store.make_global()
    return client.create_model_version(
        name, model.model_uri, run_id, tags, description=card, model_id=model.model_id
    )


@contextmanager
def model_folder(model: str) -> Iterator[Path]:
    """An exported model on the local disk, from its folder or its name in the registry."""
    if Path(model).is_dir() or not model.startswith("models:/"):
        if not Path(model, ENSEMBLE).is_dir():
            raise UserError(
                f"{model} is not an exported model. Give the folder that `study export --out` wrote, "
                "or a name in the registry, such as models:/comments@champion."
            )
        yield Path(model)
        return
    store = Store.existing()
    store.make_global()
    with TemporaryDirectory() as scratch:
        try:
            folder = mlflow.artifacts.download_artifacts(
                model, dst_path=scratch, tracking_uri=store.uri, registry_uri=store.uri
            )
        except MlflowException as error:
            known = [
                f"models:/{each.name}@{alias}"
                for each in store.client.search_registered_models()
                for alias in each.aliases
            ]
            raise UserError(
                f"{model} can't be loaded: {error}\nThis store has: {', '.join(known) or 'no model'}."
            ) from None
        yield Path(folder)

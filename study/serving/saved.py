"""An exported model's folder: where its parts lie, and putting one in place."""

import shutil
from pathlib import Path

from study.core.errors import UserError
from study.core.files import copy_contents

ENSEMBLE, CARD = "artifacts/ensemble", "MODEL_CARD.md"
REGISTRY = "models:/"


def is_registered(model: str) -> bool:
    return model.startswith(REGISTRY) and not Path(model).is_dir()


def checked_folder(model: str) -> Path:
    if not Path(model, ENSEMBLE).is_dir():
        raise UserError(
            f"{model} is not an exported model. Give the folder that `study export --out` wrote, "
            "or a name in the registry, such as models:/comments@champion."
        )
    return Path(model)


def put_model(source: Path, target: Path, mark: str = ENSEMBLE) -> None:
    """Copy a model into place, whole or not at all. Only a folder that holds the `mark` is replaced."""
    is_taken = target.is_file() or (target.is_dir() and any(target.iterdir()))
    if is_taken and not (target / mark).exists():
        raise UserError(
            f"{target} exists and is not an exported model of this kind. Move it, or choose another folder."
        )
    target = target.resolve()
    scratch = target.with_name(f".{target.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # which a kill may have left
    try:
        copy_contents(source, scratch / "new")
        if target.exists():
            shutil.copymode(target, scratch / "new")
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
    finally:
        if (scratch / "old").exists() and not target.exists():
            (scratch / "old").rename(target)
        shutil.rmtree(scratch, ignore_errors=True)

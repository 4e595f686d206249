"""The `serve` command."""

from typing import Any

from study.server.options import Options
from study.server.running import run_server
from study.server.sources import FolderSource, Source
from study.serving.saved import checked_folder, is_registered


def serve(model: str, **options: Any) -> None:
    """Answer requests with a folder's model, or with whichever version holds an alias."""
    run_server(_source(model), Options(**options))


def _source(model: str) -> Source:
    if not is_registered(model):
        return FolderSource(checked_folder(model))
    from study.tracking.models import RegistrySource  # a folder needs no MLflow, nor its memory

    return RegistrySource(model)

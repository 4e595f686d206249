"""A fitted estimator's state: the files of an exported model, and the caller's classes."""

import json
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.core.metrics import Floats
from study.core.targets import Target
from study.estimator.files import Files
from study.estimator.names import cell_of
from study.serving.ensemble import MANIFEST, Ensemble, Manifest

CLASSES = "classes.json"  # beside the manifest, if the labels were numbers or booleans, or a matrix's columns
LOADING = threading.Lock()  # transformers patches torch as it loads, and two threads would leave it patched


def name_classes(folder: Path, classes: NDArray[Any]) -> None:
    """Make a new ensemble answer with the caller's own labels, wherever it is served."""
    manifest = Manifest.read(folder)
    if not manifest.target.multilabel:
        names = {cell_of(label): str(label) for label in classes}
        manifest.labels = tuple(names[cell] for cell in manifest.labels)
        manifest.positive = names.get(manifest.positive or "")
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
    is_typed = all(isinstance(label, int | float) for label in classes.tolist())
    if is_typed or manifest.target.multilabel or (classes[1:] < classes[:-1]).any():
        (folder / CLASSES).write_text(json.dumps(classes.tolist()))


class Model:
    def __init__(self, folder: Path, card: str, classes: NDArray[Any] | None = None) -> None:
        """Take the folder's files. The classes default to those that were saved with them."""
        self.card, self.files, self.manifest = card, Files.of(folder), Manifest.read(folder)
        if classes is None:
            typed, labels = folder / CLASSES, self.manifest.labels
            classes = np.array(json.loads(typed.read_bytes())) if typed.exists() else np.array(labels, object)
        self.classes = classes
        self._loaded: dict[str, Ensemble] = {}  # on one device at most

    @property
    def target(self) -> Target:
        return self.manifest.target

    @cached_property
    def places(self) -> NDArray[Any]:
        """The position in `classes` of each of the ensemble's labels, which it sorts as text."""
        return np.asarray(pd.Index(map(str, self.classes)).get_indexer(self.manifest.labels))

    def ensemble(self, device: str) -> Ensemble:
        if ensemble := self._loaded.get(device):
            return ensemble
        with LOADING:
            if device not in self._loaded:
                with self.files.unpacked() as folder:
                    self._loaded = {device: Ensemble(folder, device)}
            return self._loaded[device]

    def probabilities(self, texts: list[str], device: str) -> Floats:
        probabilities = np.zeros((len(texts), len(self.classes)))
        probabilities[:, self.places] = self.ensemble(device).probabilities(texts)[0]
        return (
            probabilities if self.target.multilabel else probabilities / probabilities.sum(1, keepdims=True)
        )

    def labels(self, texts: list[str], device: str) -> NDArray[Any]:
        ensemble = self.ensemble(device)
        answers, _ = ensemble.system.decide(ensemble.probabilities(texts)[0])
        if self.target.multilabel:
            return np.asarray(answers @ np.eye(len(self.classes), dtype=int)[self.places])
        return np.asarray(self.classes[self.places[answers]])

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the files themselves, so that a pickle depends on no folder and on no network's classes."""
        return {"card": self.card, "classes": self.classes, "files": dict(self.files)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.card, self.classes, self.files = state["card"], state["classes"], Files(state["files"].items())
        with Files([(MANIFEST, state["files"][MANIFEST])]).unpacked() as folder:
            self.manifest, self._loaded = Manifest.read(folder), {}

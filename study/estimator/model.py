"""A fitted estimator's state: the files of an exported model, in a temporary folder of its own."""

import json
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.core.files import copy_contents
from study.core.metrics import Floats
from study.core.targets import Target
from study.serving.checking import check_conversion, made_up
from study.serving.ensemble import Ensemble, Manifest
from study.serving.light.coverage import check_saved
from study.serving.saved import put_model

CLASSES = "classes.json"  # beside the manifest, if the labels were numbers or booleans, or a matrix's columns


class Model:
    def __init__(self, ensemble: Path, card: str, device: str, classes: NDArray[Any] | None = None) -> None:
        """Without `classes`, they are those that were saved."""
        self.card, self.device = card, device
        self._scratch = TemporaryDirectory()
        copy_contents(ensemble, self.folder)
        labels = self.manifest.labels
        if classes is None:
            typed = self.folder / CLASSES
            classes = np.array(json.loads(typed.read_bytes())) if typed.exists() else np.array(labels, object)
        elif all(isinstance(label, int | float) for label in classes.tolist()) or self.target.several:
            (self.folder / CLASSES).write_text(json.dumps(classes.tolist()))
        self.classes = classes
        self.places = pd.Index(map(str, classes)).get_indexer(labels)  # the ensemble sorts labels as text

    @property
    def folder(self) -> Path:
        return Path(self._scratch.name)

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.read(self.folder)

    @property
    def target(self) -> Target:
        return self.manifest.target

    @cached_property
    def ensemble(self) -> Ensemble:
        return Ensemble(self.folder, self.device)

    def probabilities(self, texts: list[str]) -> Floats:
        probabilities = np.zeros((len(texts), len(self.classes)))
        probabilities[:, self.places] = self.ensemble.probabilities(texts)[0]
        return probabilities if self.target.several else probabilities / probabilities.sum(1, keepdims=True)

    def labels(self, texts: list[str]) -> NDArray[Any]:
        answers, _ = self.ensemble.system.decide(self.ensemble.probabilities(texts)[0])
        if self.target.several:
            return np.asarray(answers @ np.eye(len(self.classes), dtype=int)[self.places])
        return np.asarray(self.classes[self.places[answers]])

    def save(self, target: Path, onnx: bool = False) -> None:
        from study.tracking.models import save_model

        folder, ensemble = self.folder, self.ensemble
        with TemporaryDirectory() as scratch:
            if onnx and self.manifest.runtime != "onnx":
                from study.serving.light.converting import write_onnx

                check_saved(self.folder)
                write_onnx(self.folder, folder := Path(scratch, "light"))
                check_conversion(ensemble := Ensemble(folder), self.folder, made_up(self.manifest))
            columns = self.manifest.answer_columns(ensemble.system)
            save_model(Path(scratch, "model"), folder, columns, ensemble.needs, self.card)
            put_model(Path(scratch, "model"), target)

    def __getstate__(self) -> dict[str, Any]:
        """The files themselves, so that a pickle depends on no folder and on no network's classes."""
        files = {
            file.relative_to(self.folder).as_posix(): file.read_bytes()
            for file in self.folder.rglob("*")
            if file.is_file()
        }
        return {name: vars(self)[name] for name in ("card", "device", "classes", "places")} | {"files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        for name, content in state.pop("files").items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        vars(self).update(state)

"""`EnsembleClassifier` and `load`."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from study.core.errors import UserError
from study.core.host import host_unchanged
from study.core.metrics import Floats, Metric
from study.engine.process import QUIET_MLFLOW
from study.estimator.arrays import classes_of, reading_of, texts_of
from study.estimator.model import Model
from study.serving.saved import CARD, ENSEMBLE, checked_folder, is_registered

PathLike = str | os.PathLike[str]


class EnsembleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A tuned ensemble of text classifiers. docs/python.md is its guide.

    `families`, `search`, `combiners`, `time`, `metric` and `seed` are a spec's keys, and `workers` and
    `device` are its launcher's. With no `families`, it uses the default recipe, for ten minutes unless `time`
    says. `tracking` is the URI of an MLflow store to log the runs in.

    After `fit`, `classes_` holds the labels in the order of `predict_proba`'s columns, and `results_` holds
    what results.json would.
    """

    def __init__(
        self,
        families: dict[str, dict[str, Any]] | None = None,
        *,
        search: dict[str, Any] | None = None,
        combiners: list[Any] | None = None,
        time: str | None = None,
        metric: Metric | None = None,
        seed: int = 0,
        workers: int | None = None,
        device: str = "auto",
        tracking: str | None = None,
    ) -> None:
        self.families, self.search, self.combiners, self.metric = families, search, combiners, metric
        self.time = time
        self.seed, self.workers, self.device, self.tracking = seed, workers, device, tracking

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on texts and their labels. Rows that share a group stay on one side of every split."""
        started, texts = monotonic(), texts_of(X)
        classes, labels = classes_of(y, len(texts))
        with _as_library():
            from study.estimator.fitting import fitted

            rows = reading_of(texts, labels, groups)
            with fitted(self.get_params(), rows, started) as (results, folder, card):
                self._model = Model(folder, card, self.device, classes)
        self.classes_, self.results_ = classes, results
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        with _as_library():
            return self._model.labels(texts_of(X))

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        with _as_library():
            return self._model.probabilities(texts_of(X))

    def report(self, folder: PathLike) -> Path:
        """Write the report, as `study analyze --out` does, and return its page."""
        check_is_fitted(self)
        if not hasattr(self, "results_"):
            raise ValueError("A loaded model has no results. Call `report` on the estimator that was fitted.")
        with _as_library():
            from study.report.write import write_results

            write_results(self.results_, Path(folder))
        return Path(folder, "report.html")

    def save(self, folder: PathLike) -> None:
        """Write the MLflow model that `study export --out` would. Only an earlier one is replaced."""
        check_is_fitted(self)
        with _as_library():
            self._model.save(Path(folder))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def load(model: PathLike, *, device: str = "auto", tracking: str | None = None) -> EnsembleClassifier:
    """Open a saved or exported model, or `models:/NAME@ALIAS`.

    The registry is that of `tracking`, or else of MLFLOW_TRACKING_URI, or else of mlflow.db here.
    """
    with _as_library(), ExitStack() as stack:
        if is_registered(name := os.fspath(model)):
            from study.tracking.models import model_folder

            folder = stack.enter_context(model_folder(name, tracking))
        else:
            folder = checked_folder(name)
        estimator = EnsembleClassifier(device=device)
        estimator._model = Model(folder / ENSEMBLE, (folder / CARD).read_text("utf-8"), device)
        estimator._model.ensemble  # noqa: B018  (so that a fault shows now)
    estimator.classes_ = estimator._model.classes
    return estimator


@contextmanager
def _as_library() -> Iterator[None]:
    """The caller's process stays as it is, and a mistake is a `ValueError` in the parameters' names."""
    quiet = {name: value for name, value in QUIET_MLFLOW.items() if name != "MLFLOW_LOGGING_LEVEL"}
    try:
        with host_unchanged(quiet | {"MLFLOW_CONFIGURE_LOGGING": "false"}):
            yield
    except UserError as error:
        raise ValueError(re.sub(r"\blauncher\.(?=workers|device)", "", str(error))) from None

"""`EnsembleClassifier` and `load`."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from study.core.errors import UserError
from study.core.host import host_unchanged
from study.core.metrics import Floats, Metric
from study.data.label_map import parse_label_map
from study.engine.process import QUIET_MLFLOW
from study.estimator.arrays import classes_of, reading_of, table_of, texts_of, with_texts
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
            with fitted(self.get_params(), rows, started) as (results, folder, card, answers):
                self._model = Model(folder, card, self.device, classes)
        self.classes_, self.results_, self._out_of_fold = classes, results, answers
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        with _as_library():
            return self._model.labels(texts_of(X))

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        with _as_library():
            return self._model.probabilities(texts_of(X))

    def evaluate(
        self,
        X: Any,
        y: Any,
        *,
        slices: Any = None,
        label_map: str | dict[Any, Any] | None = None,
        positive: Any = None,
        against: "EnsembleClassifier | None" = None,
    ) -> dict[str, Any]:
        """What `study evaluate --json` prints. `slices` is a DataFrame, or a mapping of names to columns."""
        for model in filter(None, (self, against)):
            check_is_fitted(model)
        rows = table_of(X, y, slices)
        with _as_library():
            from study.serving.evaluating import evaluate

            bridge, focus = (
                parse_label_map(label_map) if label_map else {},
                None if positive is None else str(positive),
            )
            return evaluate(self._model.ensemble, rows, bridge, focus, against and against._model.ensemble)

    def suspects(self, X: Any, y: Any, groups: Any = None, rows: int | None = None) -> pd.DataFrame:
        """The rows whose labels are likeliest to be wrong, worst first. It needs no `fit`, but reuses one."""
        texts = texts_of(X)
        classes, labels = classes_of(y, len(texts))
        with _as_library():
            from study.estimator.fitting import suspect_rows

            known = getattr(self, "_out_of_fold", {})
            found = suspect_rows(self.get_params(), reading_of(texts, labels, groups), known, _count(rows))
        typed = dict(zip(map(str, classes), classes, strict=True))
        found.insert(0, "label", [typed[labels[at]] for at in found.index])
        return with_texts(found.assign(suggested_label=found["suggested_label"].map(typed)), X, texts)

    def next(self, X: Any, rows: int = 200) -> pd.DataFrame:
        """The unlabelled posts that are most worth labelling, best first."""
        check_is_fitted(self)
        texts, typed = texts_of(X), dict(zip(map(str, self.classes_), self.classes_, strict=True))
        with _as_library():
            from study.serving.choosing import worth_labelling

            picks = worth_labelling(self._model.ensemble, texts, _count(rows) or 0)
        return with_texts(picks.assign(predicted_label=picks["predicted_label"].map(typed)), X, texts)

    def explain(self, X: Any) -> list[str]:
        """For each post, the words that drove its answer, strongest first."""
        labels = self.predict(texts := texts_of(X))
        with _as_library():
            return list(map(self._model.ensemble.explain, texts, map(str, labels)))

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


def _count(rows: int | None) -> int | None:
    if rows is not None and not (isinstance(rows, Integral) and rows > 0):
        raise ValueError(f"rows must be a whole number above 0, but got {rows!r}.")
    return rows


@contextmanager
def _as_library() -> Iterator[None]:
    """The caller's process stays as it is, and a mistake is a `ValueError` in the parameters' names."""
    quiet = {name: value for name, value in QUIET_MLFLOW.items() if name != "MLFLOW_LOGGING_LEVEL"}
    try:
        with host_unchanged(quiet | {"MLFLOW_CONFIGURE_LOGGING": "false"}):
            yield
    except UserError as error:
        raise ValueError(re.sub(r"\blauncher\.(?=workers|device)", "", str(error))) from None

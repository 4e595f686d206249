"""`EnsembleClassifier` and `load`."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from study.core.errors import UserError
from study.core.host import host_unchanged
from study.core.metrics import Floats, Metric
from study.data.label_map import parse_label_map
from study.data.label_sets import names_in, separator_for
from study.data.posts import ALONE
from study.engine.process import QUIET_MLFLOW
from study.estimator.arrays import as_frame, classes_of, is_matrix, reading_of, table_of, texts_of, with_texts
from study.estimator.model import Model
from study.serving.saved import CARD, ENSEMBLE, checked_folder, is_registered

PathLike = str | os.PathLike[str]


class EnsembleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A tuned ensemble of text classifiers. docs/python.md is its guide.

    `families`, `search`, `combiners`, `time`, `metric`, `seed` and `passages` are a spec's keys, and
    `workers` and `device` are its launcher's. With no `families`, it uses the default recipe, for ten minutes
    unless `time` says. `tracking` is the URI of an MLflow store to log the runs in. `text` names the two
    columns of X, if its rows are pairs.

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
        text: Sequence[str] | None = None,
        passages: bool | dict[str, Any] | None = None,
    ) -> None:
        self.families, self.search, self.combiners, self.metric = families, search, combiners, metric
        self.time, self.text, self.passages = time, text, passages
        self.seed, self.workers, self.device, self.tracking = seed, workers, device, tracking

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on texts and their labels. Rows that share a group stay on one side of every split."""
        started, texts = monotonic(), texts_of(X, self._pair)
        classes, labels = classes_of(y, len(texts))
        with _as_library():
            from study.estimator.fitting import fitted

            rows = reading_of(texts, labels, groups, self._pair)
            with fitted(self.get_params(), rows, started) as (results, folder, card, answers):
                self._model = Model(folder, card, self.device, classes)
        self.classes_, self.results_, self._out_of_fold = classes, results, answers
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        with _as_library():
            return self._model.labels(self._posts(X))

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        with _as_library():
            return self._model.probabilities(self._posts(X))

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
        if is_matrix(y) and not isinstance(y, pd.DataFrame) and np.shape(y)[1] == len(self.classes_):
            y = as_frame(y).set_axis(self.classes_, axis=1)
        rows = table_of(X, y, slices, self._model.manifest.text_columns)
        with _as_library():
            from study.serving.evaluating import evaluate

            bridge, focus = (
                parse_label_map(label_map) if label_map else {},
                None if positive is None else str(positive),
            )
            return evaluate(self._model.ensemble, rows, bridge, focus, against and against._model.ensemble)

    def suspects(self, X: Any, y: Any, groups: Any = None, rows: int | None = None) -> pd.DataFrame:
        """The rows whose labels are likeliest to be wrong, worst first. It needs no `fit`, but reuses one."""
        texts = texts_of(X, self._pair)
        classes, labels = classes_of(y, len(texts))
        with _as_library():
            from study.estimator.fitting import suspect_rows

            known = getattr(self, "_out_of_fold", {})
            found = suspect_rows(
                self.get_params(), reading_of(texts, labels, groups, self._pair), known, _count(rows)
            )
        separator = separator_for(map(str, classes)) if is_matrix(y) else None
        given = [(separator or "").join(names_in(labels[at])) for at in found.index]
        found.insert(0, "label", _typed(given, classes, separator))
        return with_texts(
            found.assign(suggested_label=_typed(found["suggested_label"], classes, separator)), X, texts
        )

    def next(self, X: Any, rows: int = 200) -> pd.DataFrame:
        """The unlabelled posts that are most worth labelling, best first."""
        check_is_fitted(self)
        texts = self._posts(X)
        with _as_library():
            from study.serving.choosing import worth_labelling

            picks = worth_labelling(self._model.ensemble, texts, _count(rows) or 0)
        labels = _typed(picks["predicted_label"], self.classes_, self._model.manifest.separator)
        return with_texts(picks.assign(predicted_label=labels), X, texts)

    def explain(self, X: Any) -> list[str]:
        """For each post, the words that drove its answer, strongest first."""
        check_is_fitted(self)
        with _as_library():
            ensemble, texts = self._model.ensemble, self._posts(X)
            return list(map(ensemble.explain, texts, ensemble.predict(texts)["label"]))

    def report(self, folder: PathLike) -> Path:
        """Write the report, as `study analyze --out` does, and return its page."""
        check_is_fitted(self)
        if not hasattr(self, "results_"):
            raise ValueError("A loaded model has no results. Call `report` on the estimator that was fitted.")
        with _as_library():
            from study.report.write import write_results

            write_results(self.results_, Path(folder))
        return Path(folder, "report.html")

    def save(self, folder: PathLike, *, onnx: bool = False) -> None:
        """Write the MLflow model that `study export --out` would. Only an earlier one is replaced."""
        check_is_fitted(self)
        with _as_library():
            self._model.save(Path(folder), onnx)

    @property
    def _pair(self) -> Sequence[str]:
        if self.text is not None and (isinstance(self.text, str) or len(set(self.text)) != 2):
            raise ValueError(
                f"text must name two columns of X, as in ['parent', 'reply'], but got {self.text!r}."
            )
        return self.text or ALONE

    def _posts(self, X: Any) -> list[str]:
        return texts_of(X, self._model.manifest.text_columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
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


def _typed(answers: Iterable[str], classes: NDArray[Any], separator: str | None) -> list[Any]:
    """Each answer in the labels' own type, or a list of those if a post can have several."""
    typed = dict(zip(map(str, classes), classes, strict=True))
    if separator is None:
        return [typed[answer] for answer in answers]
    return [[typed[name] for name in answer.split(separator) if name] for answer in answers]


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

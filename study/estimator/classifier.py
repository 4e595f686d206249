"""`EnsembleClassifier` and `load`.

Only answering runs in the caller's process. Whatever trains, draws or uses MLflow runs in a subprocess.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from study.core.errors import UserError
from study.core.metrics import Floats, Metric
from study.data.columns.posts import SINGLE_TEXT
from study.data.labels.cells import names_in, separator_for
from study.data.labels.mapping import parse_label_map
from study.engine.processes.subprocesses import run_in_subprocess
from study.estimator import saving
from study.estimator.arrays import as_frame, is_matrix, labelled, reading_of, table_of, texts_of, with_texts
from study.estimator.files import LocalFiles
from study.estimator.model import Model, name_classes
from study.estimator.names import cell_of, respelt
from study.serving.ensemble import Ensemble
from study.serving.saved import CARD, ENSEMBLE, checked_folder, is_registered

PathLike = str | os.PathLike[str]
TINY = 1e-15  # so that log odds are finite


class EnsembleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A tuned ensemble of text classifiers, trained as `study run` trains one.

    Parameters
    ----------
    families : dict, default=None
        Each family's settings by name, as in a spec. None takes the default recipe.
    search : dict, default=None
        The hyperparameter search, as in a spec.
    combiners : list, default=None
        The ways of combining members to try, as in a spec.
    time : str, default=None
        A limit on the clock for `fit`, such as "90s". The default recipe has "10m", and `families` none.
    metric : {"macro_f1", "weighted_f1"}, default=None
        What to choose by. None is "macro_f1" for the default recipe or multilabel y, else "weighted_f1".
    seed : int, default=0
        The seed from which the splits' and members' seeds are drawn.
    workers : int, default=None
        How many members train at once. None or -1 picks that from the machine's cores, GPUs and memory.
    device : str, default="auto"
        "auto", "cpu", "mps", "cuda" or "cuda:N". Changing it also moves a fitted model.
    tracking : str, default=None
        The URI of an MLflow store to log the runs in, where a later `fit` reuses them.
    text : pair of str, default=None
        The names of the two columns of X, if its rows are pairs of texts.
    passages : bool or dict, default=None
        How long posts are read in passages, as in a spec.
    operating_point : dict, default=None
        A target for precision, recall, error or the share to review, as in a spec.
    analysis : dict, default=None
        The settings of the choice and the report, as in a spec.
    shares : bool, default=False
        Whether y has a column for each class, with its share or count of annotators' votes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    results_ : dict
        What results.json would hold. A loaded model has none.

    Examples
    --------
    >>> from study import EnsembleClassifier
    >>> model = EnsembleClassifier(time="5m").fit(texts, labels)
    >>> predicted = model.predict(["Nobody asked you."])
    >>> model.save("model")
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    operating_point: dict[str, Any] | None = None  # a pickle of format 6 lacks these three
    shares: bool = False
    analysis: dict[str, Any] | None = None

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
        operating_point: dict[str, Any] | None = None,
        analysis: dict[str, Any] | None = None,
        shares: bool = False,
    ) -> None:
        self.families, self.search, self.combiners, self.metric = families, search, combiners, metric
        self.time, self.text, self.passages, self.shares = time, text, passages, shares
        self.operating_point, self.analysis = operating_point, analysis
        self.seed, self.workers, self.device, self.tracking = seed, workers, device, tracking

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Train the members, and choose and build the system that serves.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts. A DataFrame has one column, or the two that `text` names.
        y : array-like of shape (n_samples,) or (n_samples, n_classes)
            The labels, a multilabel matrix of ones and zeros, or with `shares` each class's votes.
        groups : array-like of shape (n_samples,), default=None
            Rows that share a group stay on one side of every split.
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's weight.

        Returns
        -------
        self : EnsembleClassifier

        Examples
        --------
        >>> model.fit(table["text"], table["label"], groups=table["thread"])
        """
        from study.estimator import fitting

        started, texts = monotonic(), texts_of(X, self._pair)
        classes, labels = labelled(y, len(texts), self.shares)
        with _as_value_errors(), TemporaryDirectory() as scratch, TemporaryDirectory() as spare:
            reading = reading_of(texts, labels, groups, self._pair, sample_weight)
            spec, data = fitting.request(self.get_params(), reading, getattr(self, "_picks", ()))
            folder, single = Path(scratch), Path(spare)
            results, card, answers = run_in_subprocess(
                fitting.fit, spec, data, self.tracking, started, folder, single
            )
            name_classes(folder, classes)
            self._model, self._single = Model(folder, card, classes), LocalFiles.of(single)
        self.classes_, self.results_, self._out_of_fold = classes, respelt(results, classes), answers
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each text's label, with any thresholds that were fitted.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.

        Returns
        -------
        labels : ndarray of shape (n_samples,) or (n_samples, n_classes)
            Labels of the type that y had, or a matrix of ones and zeros for a multilabel task.

        Examples
        --------
        >>> labels = model.predict(texts)
        """
        check_is_fitted(self)
        with _as_value_errors():
            return self._model.labels(self._posts(X), self.device)

    def predict_proba(self, X: Any) -> Floats:
        """Predict each class's probability for each text.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. A row sums to 1 unless the task is multilabel.

        Examples
        --------
        >>> confidence = model.predict_proba(texts).max(axis=1)
        """
        check_is_fitted(self)
        with _as_value_errors():
            return self._model.probabilities(self._posts(X), self.device)

    def answers(self, X: Any) -> pd.DataFrame:
        """Predict labels and probabilities, with flags such as `review` and `unfamiliar`.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.

        Returns
        -------
        answers : DataFrame
            The served model's columns, under any index that X has.

        Examples
        --------
        >>> table.join(model.answers(table["text"]), rsuffix="_predicted")
        """
        check_is_fitted(self)
        with _as_value_errors():
            table = self._ensemble.predict(self._posts(X))
        labels = _typed(
            table["label"], map(str, self.classes_), self.classes_, self._model.manifest.separator
        )
        table = table.assign(label=labels)
        return table.set_axis(X.index) if isinstance(X, pd.Series | pd.DataFrame) else table

    def drift(self, X: Any, folder: PathLike | None = None) -> dict[str, Any]:
        """Test whether unlabelled texts are like those of dev.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.
        folder : path-like, default=None
            Where to write a page about it.

        Returns
        -------
        results : dict
            What `study drift --json` prints, with its sentences as "summary".

        Examples
        --------
        >>> has_drifted = model.drift(new_texts)["drift"]
        """
        check_is_fitted(self)
        from study.monitoring.traffic import DriftMonitor
        from study.report.monitoring import drift

        with _as_value_errors():
            watch, texts = DriftMonitor(self._ensemble), self._posts(X)
            watch.add(texts, self._ensemble.infer(texts))
            results = watch.results() | {"model": type(self).__name__, "file": "New posts"}
            if folder is not None:
                run_in_subprocess(drift.write, results, Path(folder))
        return results | {"summary": [drift.verdict(results), *drift.sentences(results)]}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on labelled texts.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.
        y : array-like
            The labels, as for `fit`. Of shares, only the rows with a majority count.
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's weight.

        Returns
        -------
        accuracy : float

        Examples
        --------
        >>> accuracy = model.score(test_texts, test_labels)
        """
        if not (self.shares and is_matrix(y)):
            return float(super().score(X, y, sample_weight))
        _, labels = labelled(y, len(predicted := self.predict(X)), True)
        weights = labels["label"].ne("") * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(labels["label"].eq(list(map(cell_of, predicted))), weights=weights))

    def _log_odds(self, X: Any) -> Floats:
        """Return each label's log odds. Only a multilabel model has this method.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.

        Returns
        -------
        log_odds : ndarray of shape (n_samples, n_classes)

        Examples
        --------
        >>> roc_auc_score(label_matrix, model.decision_function(texts))
        """
        return np.asarray(logit(self.predict_proba(X).clip(TINY, 1 - TINY)))

    # scikit-learn's scorers take two labels for two classes. They would keep one column of `predict_proba`,
    # and might negate the answer of a method that was defined under this name.
    decision_function = available_if(lambda self: self._model.target.multilabel)(_log_odds)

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
        """Score the model on labelled texts, with intervals, by class and by slice.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.
        y : array-like
            The labels, as for `fit`.
        slices : DataFrame or mapping of names to columns, default=None
            Each value of each column is also scored alone.
        label_map : str or dict, default=None
            The model's classes for each label of y, as in "bad=hate|rude,ok=none".
        positive : label, default=None
            The label whose recall a slice shows.
        against : EnsembleClassifier, default=None
            A fitted model to compare with, text by text.

        Returns
        -------
        results : dict
            What `study evaluate --json` prints.

        Examples
        --------
        >>> results = model.evaluate(test["text"], test["label"], slices=test[["language"]])
        """
        for model in filter(None, (self, against)):
            check_is_fitted(model)
        if is_matrix(y) and not isinstance(y, pd.DataFrame) and np.shape(y)[1] == len(self.classes_):
            y = as_frame(y).set_axis(self.classes_, axis=1)
        classes, labels = labelled(y, len(posts := self._posts(X)), self.shares and is_matrix(y))
        rows = table_of(X, posts, labels, slices)
        with _as_value_errors():
            from study.monitoring.scoring import evaluate

            bridge, focus = (
                parse_label_map(label_map) if label_map else {},
                None if positive is None else str(positive),
            )
            found = evaluate(self._ensemble, rows, bridge, focus, against and against._ensemble)
        results: dict[str, Any] = respelt(found, classes)
        return results

    def suspects(self, X: Any, y: Any, groups: Any = None, rows: int | None = None) -> pd.DataFrame:
        """Rank the rows whose labels are likeliest to be wrong. It needs no `fit`, but reuses one.

        Parameters
        ----------
        X, y, groups : array-like
            The texts, labels and any groups, as for `fit`.
        rows : int, default=None
            How many to return. None gives all that the model or a copy of the text disputes.

        Returns
        -------
        suspects : DataFrame
            The worst first, with `text`, `label` and `suggested_label`, under the index of X.

        Examples
        --------
        >>> worst = model.suspects(texts, labels, rows=50)
        """
        from study.estimator.fitting import request, suspect_rows

        texts = texts_of(X, self._pair)
        classes, labels = labelled(y, len(texts), self.shares)
        reading, known = reading_of(texts, labels, groups, self._pair), getattr(self, "_out_of_fold", {})
        with _as_value_errors():
            found = suspect_rows(*request(self.get_params(), reading), reading, known, _count(rows))
        separator = separator_for(map(str, classes)) if reading.multilabel else None
        given = [(separator or "").join(names_in(labels["label"][at])) for at in found.index]
        cells = list(map(str if separator else cell_of, classes))
        found.insert(0, "label", _typed(given, cells, classes, separator))
        suggested = _typed(found["suggested_label"], cells, classes, separator)
        return with_texts(found.assign(suggested_label=suggested), X, texts)

    def next(self, X: Any, rows: int = 200) -> pd.DataFrame:
        """Pick the unlabelled texts that are most worth labelling.

        When this estimator is fitted again, it only trains on these texts, and scores itself on the others.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.
        rows : int, default=200
            How many to pick.

        Returns
        -------
        picks : DataFrame
            The best first, with `text` and `predicted_label`, under the index of X.

        Examples
        --------
        >>> model.next(unlabelled, rows=100).to_csv("to_label.csv")
        """
        check_is_fitted(self)
        texts = self._posts(X)
        with _as_value_errors():
            from study.monitoring.picks import worth_labelling

            picks, record = worth_labelling(self._ensemble, texts, _count(rows) or 0)
        self._picks = [*getattr(self, "_picks", ()), record]
        labels = _typed(
            picks["predicted_label"], map(str, self.classes_), self.classes_, self._model.manifest.separator
        )
        return with_texts(picks.assign(predicted_label=labels), X, texts)

    def explain(self, X: Any) -> list[str]:
        """Find the words that drove each text's answer.

        Parameters
        ----------
        X : array-like of shape (n_samples,), or DataFrame
            The texts, as for `fit`.

        Returns
        -------
        explanations : list of str
            For each text, its words, strongest first.

        Examples
        --------
        >>> [words] = model.explain(["Nobody asked you."])
        """
        check_is_fitted(self)
        with _as_value_errors():
            ensemble, texts = self._ensemble, self._posts(X)
            return list(map(ensemble.explain, texts, ensemble.predict(texts)["label"]))

    def report(self, folder: PathLike) -> Path:
        """Write the report, as `study analyze --out` does. A loaded model has none.

        Parameters
        ----------
        folder : path-like
            Where to write the page, its figures and results.json.

        Returns
        -------
        page : Path
            The path of report.html.

        Examples
        --------
        >>> page = model.report("out")
        """
        check_is_fitted(self)
        if not hasattr(self, "results_"):
            raise ValueError("A loaded model has no results. Call `report` on the estimator that was fitted.")
        from study.report.write import write_results

        with _as_value_errors():
            run_in_subprocess(write_results, self.results_, Path(folder))
        return Path(folder, "report.html")

    def save(self, folder: PathLike, *, onnx: bool = False, hf: bool = False) -> None:
        """Write the MLflow model that `study export --out` would.

        Parameters
        ----------
        folder : path-like
            Where to write it. Only an earlier model there is replaced.
        onnx : bool, default=False
            Convert it to ONNX, so that it needs no torch.
        hf : bool, default=False
            Write the best single fine-tune as a Hugging Face checkpoint instead.

        Examples
        --------
        >>> model.save("model", onnx=True)
        """
        check_is_fitted(self)
        if hf:
            if onnx or not getattr(self, "_single", None):
                raise ValueError(
                    "hf=True needs the estimator that was fitted, and not a loaded or pickled one. "
                    "It doesn't go with onnx=True."
                )
            with _as_value_errors(), self._single.unpacked() as source:
                run_in_subprocess(
                    saving.save_checkpoint, source, list(self.classes_), Path(folder), self.device
                )
            return
        with _as_value_errors(), self._model.files.unpacked() as source:
            run_in_subprocess(saving.save, source, self._model.card, Path(folder), onnx)

    @property
    def _ensemble(self) -> Ensemble:
        return self._model.ensemble(self.device)

    @property
    def _pair(self) -> Sequence[str]:
        if self.text is not None and (isinstance(self.text, str) or len(set(self.text)) != 2):
            raise ValueError(
                f"text must name two columns of X, as in ['parent', 'reply'], but got {self.text!r}."
            )
        return self.text or SINGLE_TEXT

    def _posts(self, X: Any) -> list[str]:
        return texts_of(X, self._model.manifest.text_columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def load(model: PathLike, *, device: str = "auto", tracking: str | None = None) -> EnsembleClassifier:
    """Open a saved or exported model.

    Parameters
    ----------
    model : path-like or str
        Its folder, or its name in the registry, as in "models:/NAME@ALIAS".
    device : str, default="auto"
        "auto", "cpu", "mps", "cuda" or "cuda:N".
    tracking : str, default=None
        The URI of the registry's store. None takes MLFLOW_TRACKING_URI, or else mlflow.db here.

    Returns
    -------
    estimator : EnsembleClassifier
        A fitted estimator that predicts and saves, but has no `results_`.

    Examples
    --------
    >>> import study
    >>> labels = study.load("models:/forum@champion").predict(["Nobody asked you."])
    """
    with _as_value_errors(), TemporaryDirectory() as scratch:
        if is_registered(name := os.fspath(model)):
            run_in_subprocess(saving.download, name, tracking, folder := Path(scratch))
        else:
            folder = checked_folder(name)
        found = Model(folder / ENSEMBLE, (folder / CARD).read_text("utf-8"))
        found.ensemble(device)  # so that a fault shows now
    columns = found.manifest.text_columns
    estimator = EnsembleClassifier(device=device, text=list(columns) if len(columns) > 1 else None)
    estimator._model, estimator.classes_ = found, found.classes
    return estimator


def _typed(
    answers: Iterable[str], names: Iterable[str], classes: NDArray[Any], separator: str | None
) -> list[Any]:
    """Convert each answer to the labels' own type, or to a list of those for a multilabel task."""
    typed = dict(zip(names, classes, strict=True))
    if separator is None:
        return [typed[answer] for answer in answers]
    return [[typed[name] for name in answer.split(separator) if name] for answer in answers]


def _count(rows: int | None) -> int | None:
    if rows is not None and not (isinstance(rows, Integral) and rows > 0):
        raise ValueError(f"rows must be a whole number above 0, but got {rows!r}.")
    return rows


@contextmanager
def _as_value_errors() -> Iterator[None]:
    """Raise a user's mistake as a `ValueError` that names the estimator's parameters."""
    try:
        yield
    except UserError as error:
        raise ValueError(re.sub(r"\blauncher\.(?=workers|device)", "", str(error))) from None

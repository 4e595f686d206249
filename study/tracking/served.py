"""The script that MLflow loads an exported model from. It travels with a copy of this package."""

import os
from functools import wraps
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PyFuncModel
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from study.serving.ensemble import Ensemble
from study.text import pairs
from study.tracking.guard import guard_server

LIST_COLUMN = "study.list_column"  # in a model's metadata: the column that a plain list stands for


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.ensemble = Ensemble(Path(context.artifacts["ensemble"]), os.environ.get("STUDY_DEVICE", "auto"))
        _accept_lists()
        guard_server(self.ensemble.manifest.text_columns)

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        columns = (map(_text, model_input[name].tolist()) for name in self.ensemble.manifest.text_columns)
        posts = list(map(pairs.joined, *columns))
        return self.ensemble.predict(posts).set_axis(model_input.index)


def _text(cell: object) -> str:
    if pd.api.types.is_list_like(cell):
        raise MlflowException.invalid_parameter_value(f"A post must be text, not a {type(cell).__name__}.")
    return "" if pd.isna(cell) else str(cell)


def _accept_lists() -> None:
    """Wrap MLflow's `predict` once, so that our models take a plain list. Others pass through untouched.

    MLflow refuses a list before the model sees it, if the signature names a column, and has no hook.
    """
    predict = PyFuncModel.predict
    if hasattr(predict, LIST_COLUMN):
        return

    @wraps(predict)
    def with_lists(model: PyFuncModel, data: Any, *args: Any, **options: Any) -> Any:
        column = (getattr(model.metadata, "metadata", None) or {}).get(LIST_COLUMN)
        if column and isinstance(data, list) and all(isinstance(text, str) for text in data):
            data = pd.DataFrame({column: data}, dtype=object)
        return predict(model, data, *args, **options)

    setattr(with_lists, LIST_COLUMN, True)
    PyFuncModel.predict = with_lists  # type: ignore[method-assign, assignment]


set_model(Served())

"""The script that MLflow loads an exported model from. It travels with a copy of this package."""

import os
from functools import wraps
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PyFuncModel
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from study.serving.ensemble import Ensemble
from study.text import pairs

LIST_COLUMN = "study.list_column"  # in a model's metadata: the column that a plain list stands for


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.ensemble = Ensemble(Path(context.artifacts["ensemble"]), os.environ.get("STUDY_DEVICE", "auto"))
        _accept_lists()

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        rows = model_input[list(self.ensemble.manifest.text_columns)].itertuples(index=False)
        posts = [pairs.joined(*("" if pd.isna(text) else str(text) for text in row)) for row in rows]
        return self.ensemble.predict(posts).set_axis(model_input.index)


def _accept_lists() -> None:
    """MLflow refuses a list before the model sees it, if the signature names a column, and has no hook.

    So its `predict` is wrapped, once. A model without our metadata passes through untouched.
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

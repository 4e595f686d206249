"""The script that MLflow loads an exported model from. It travels with a copy of this package."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from study.serving.ensemble import Ensemble
from study.text import pairs
from study.tracking.guard import guard_server


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.ensemble = Ensemble(Path(context.artifacts["ensemble"]), os.environ.get("STUDY_DEVICE", "auto"))
        guard_server(self.ensemble.manifest.text_columns)

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        names = self.ensemble.manifest.text_columns
        table = _table(model_input, names[-1])
        if missing := [name for name in names if list(table).count(name) != 1]:
            raise MlflowException.invalid_parameter_value(f'The input must have one column "{missing[0]}".')
        posts = list(map(pairs.joined, *(map(_text, table[name].tolist()) for name in names)))
        return self.ensemble.predict(posts).set_axis(table.index)


def _table(given: Any, name: str) -> pd.DataFrame:
    """Make a table of a list of posts, of a single row, or of whatever else pandas takes."""
    cells = list(given) if isinstance(given, list | np.ndarray) else None
    if cells is not None and all(isinstance(cell, str) for cell in cells):
        return pd.DataFrame({name: cells}, dtype=object)
    is_row = isinstance(given, dict) and not any(map(pd.api.types.is_list_like, given.values()))
    return pd.DataFrame([given] if is_row or np.isscalar(given) else cells or given)


def _text(cell: object) -> str:
    if pd.api.types.is_list_like(cell):
        raise MlflowException.invalid_parameter_value(f"A post must be text, not a {type(cell).__name__}.")
    return "" if pd.isna(cell) else str(cell)


set_model(Served())

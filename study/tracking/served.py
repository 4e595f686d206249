"""The script that MLflow loads an exported model from. It travels with a copy of this package."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from study.serving.ensemble import Ensemble


class Served(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.ensemble = Ensemble(Path(context.artifacts["ensemble"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        texts = ["" if pd.isna(text) else str(text) for text in model_input["text"]]
        return self.ensemble.predict(texts).set_axis(model_input.index)


set_model(Served())

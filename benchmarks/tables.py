"""The suite's five tables, and the default recipe's encoders for a table."""

import os
from pathlib import Path

import pandas as pd

from study.recipe.encoders import ENCODERS

TABLES = ("banking", "ethos", "emotion", "germeval", "cold")


def table_folder(table: str) -> Path:
    return Path(os.environ["STUDY_DATA_DIR"], "suite", table).resolve()


def train_and_test(table: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = table_folder(table)
    return read_text_table(folder / "train.csv"), read_text_table(folder / "test.csv")


def read_text_table(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, na_filter=False)


def encoders_by_size(english: bool) -> dict[str, str]:
    return {encoder.size: encoder.name for encoder in ENCODERS if encoder.is_english == english}

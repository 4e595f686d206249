"""The suite's six tables, and the encoders that a peer may draw on."""

import os
from pathlib import Path

import pandas as pd

from study.recipe.encoders import ENGLISH, MULTILINGUAL

TABLES = ("banking", "ethos", "emotion", "edos", "germeval", "cold")
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"


def table_folder(table: str) -> Path:
    return Path(os.environ["STUDY_DATA_DIR"], "suite", table).resolve()


def train_and_test(table: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = table_folder(table)
    return read_text_table(folder / "train.csv"), read_text_table(folder / "test.csv")


def read_text_table(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, na_filter=False)


def encoders_by_size(english: bool) -> dict[str, str]:
    """The recipe's, and in other languages XLM-RoBERTa, for which a default model has no room."""
    names = {key: each.name for key, each in (ENGLISH if english else MULTILINGUAL).items()}
    return names | {"sentence": names["frozen-sentence"]} | ({} if english else {"large": XLM_ROBERTA})

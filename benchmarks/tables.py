"""The suite's six tables, and the encoders that a peer may draw on."""

import os
from pathlib import Path

import pandas as pd

from study.recipe.encoders import ENCODERS

TABLES = ("banking", "ethos", "emotion", "edos", "germeval", "cold")
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"


def table_folder(table: str) -> Path:
    return Path(os.environ["STUDY_DATA_DIR"], "suite", table).resolve()


def train_and_test(table: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = table_folder(table)
    return read_text_table(folder / "train.csv"), read_text_table(folder / "test.csv")


def read_text_table(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, na_filter=False)


def encoders_by_size(language: str | None) -> dict[str, str]:
    """Name the recipe's encoders, with XLM-RoBERTa as the large one where a language has none."""
    names = {key: each.name for key, each in ENCODERS[language].items()}
    return names | {"sentence": names["frozen-sentence"]} | ({} if language else {"large": XLM_ROBERTA})

"""The three tables of abuse on which default models are tried against an author."""

from pathlib import Path

from benchmarks.runs import FOLDER
from benchmarks.tables import table_folder
from study.data.benchmarks.catalogue import read_split

HARMLESS = {"ethos": "other", "edos": "not sexist", "olid-a": "NOT"}
TIME = "10m"


def folder_of(table: str) -> Path:
    """Return the folder of a table's train.csv and test.csv, which for OLID are written first."""
    if table != "olid-a":
        return table_folder(table)
    (folder := FOLDER / table).mkdir(parents=True, exist_ok=True)
    for split in ("train", "test"):
        read_split("olid/a", split)[["text", "label"]].to_csv(folder / f"{split}.csv", index=False)
    return folder

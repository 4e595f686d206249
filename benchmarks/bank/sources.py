"""The files that tuning tables are cut from. None holds a test row of the suite or of a shared task."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.tables import read_text_table, table_folder
from study.data.benchmarks.catalogue import read_split

Source = Callable[[], pd.DataFrame]  # with `text` and `label`, and perhaps `group`


def _file(name: str) -> Path:
    return Path(os.environ["STUDY_DATA_DIR"], name)


def suite(name: str) -> pd.DataFrame:
    return read_text_table(table_folder(name) / "train.csv")


def shared_task(dataset: str) -> pd.DataFrame:
    return read_split(dataset, "train")


def tuning(name: str) -> pd.DataFrame:
    """Join a tuning table's two files, with each file's name as its rows' `source`."""
    parts = (
        read_text_table(_file(f"tuning/{name}/{part}.csv")).assign(source=part) for part in ("train", "test")
    )
    return pd.concat(parts, ignore_index=True)


def edos() -> pd.DataFrame:
    rows = read_text_table(_file("edos/edos_labelled_aggregated.csv"))
    return rows[rows["split"] == "train"].rename(columns={"label_sexist": "label"})


def clinc(intents: int = 150) -> pd.DataFrame:
    pairs = json.loads(_file("clinc/data_full.json").read_bytes())["train"]
    rows = pd.DataFrame(pairs, None, ["text", "label"])
    return rows[rows["label"].isin(rows["label"].unique()[:intents])]


def goemotions(classes: int = 8) -> pd.DataFrame:
    """Return the posts whose only label is one of the commonest."""
    rows = pd.read_csv(_file("goemotions/train.tsv"), sep="\t", names=["text", "label", "id"], dtype=str)
    rows = rows[~rows["label"].str.contains(",")]
    return rows[rows["label"].isin(rows["label"].value_counts().index[:classes])]


def airline() -> pd.DataFrame:
    rows = read_text_table(_file("airline/tweets.csv"))
    return rows.rename(columns={"airline_sentiment": "label", "airline": "source"})


def convabuse() -> pd.DataFrame:
    """Label each turn by its annotators' majority, with the bot that it was said to as its `source`."""
    votes = read_text_table(_file("convabuse/ConvAbuseEMNLPfull.csv"))
    votes["abusive"] = votes["is_abuse.1"].eq("0")
    turns = votes.groupby(["bot", "conv_id", "user"], as_index=False)["abusive"].mean()
    turns = turns[turns["abusive"].ne(0.5) & turns["user"].str.strip().ne("")]
    labels = turns["abusive"].gt(0.5).map({True: "abusive", False: "not abusive"})
    return pd.DataFrame({"text": turns["user"], "label": labels, "source": turns["bot"]})


def thinned(source: Source, share: float) -> pd.DataFrame:
    """Cut the source's rarest class to this share of the rows."""
    rows = source()
    is_rare = rows["label"] == rows["label"].value_counts().idxmin()
    kept = round((~is_rare).sum() * share / (1 - share))
    return pd.concat([rows[~is_rare], rows[is_rare].sample(kept, random_state=0)])

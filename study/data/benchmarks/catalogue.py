"""The benchmarks, as their organisers distributed them."""

import pandas as pd

from study.data.benchmarks.downloads import fetch
from study.data.settings import Layout
from study.data.tables.table import read_table

OLID_DEV_SHARE = 0.1


def read_split(dataset: str, split: str) -> pd.DataFrame:
    corpus, *_, level = dataset.split("/")
    if corpus == "trac2":
        return _trac2(dataset.split("/")[1], level, split)
    if split == "train":
        rows = _read("olid/olid-training-v1.0.tsv", id="id", text="tweet", label=f"subtask_{level}")
        return rows[rows["label"] != "NULL"].reset_index(drop=True)  # NULL: the sub-task does not apply
    posts, gold = {
        "olid": (f"testset-level{level}.tsv", f"labels-level{level}.csv"),
        "offenseval2020": (f"test_{level}_tweets.tsv", f"english{level.upper()}-goldlabels.csv"),
    }[corpus]
    return _with_gold(
        _read(f"{corpus}/{posts}", quoted=corpus == "olid", id="id", text="tweet"),
        _read(f"{corpus}/{gold}", header=False, id="column 1", label="column 2"),
    )


def split_names(dataset: str) -> tuple[str, ...]:
    return ("train", "dev", "test") if dataset.startswith("trac2/") else ("train", "test")


def _trac2(language: str, level: str, split: str) -> pd.DataFrame:
    stem, label = f"trac2/{language}/trac2_{language}", f"Sub-task {level.upper()}"
    if split == "test":
        rows = _with_gold(
            _read(f"{stem}_test.csv", id="ID", text="Text"),
            _read(f"{stem}_gold_{level}.csv", id="ID", label=label),
        )
    else:
        rows = _read(f"{stem}_{split}.csv", id="ID", text="Text", label=label)
    return rows.assign(group=rows["id"].str.partition(".")[0])  # C45.451 is a post in thread C45


def _read(name: str, *, header: bool = True, quoted: bool = True, **columns: str) -> pd.DataFrame:
    separator = "\t" if name.endswith(".tsv") else ","
    layout = Layout(header=header, encoding="utf-8", separator=separator, quoted=quoted)
    table = read_table(fetch(name), layout)
    return pd.DataFrame({role: table[column] for role, column in columns.items()})


def _with_gold(posts: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    return posts.merge(gold, on="id", how="left", validate="one_to_one")

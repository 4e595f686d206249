"""From a task's settings to its rows."""

import pandas as pd

from study.data import catalogue
from study.data.settings import Part, Source
from study.data.splits import carve
from study.data.table import read_table
from study.data.task import SLICE, TaskData


def load_task(source: Source) -> TaskData:
    splits = read_splits(source)
    dev_share = catalogue.OLID_DEV_SHARE if source.dataset else source.dev_share
    labels = tuple(sorted(set(splits["train"]["label"])))
    total = len(splits["train"])
    for name, share in (("test", source.test_share), ("dev", dev_share)):
        if share and name not in splits:
            rows = splits["train"]
            targets = pd.Index(labels).get_indexer(rows["label"])
            aside = carve(targets, rows.get("group"), share * (total / len(rows)))
            splits["train"], splits[name] = rows[~aside], rows[aside]
    return TaskData(
        {name: splits[name].reset_index(drop=True) for name in ("train", "dev", "test") if name in splits},
        labels,
    )


def read_splits(source: Source) -> dict[str, pd.DataFrame]:
    if source.dataset:
        return {n: catalogue.read_split(source.dataset, n) for n in catalogue.split_names(source.dataset)}
    parts = {"train": source.train[0], "dev": source.dev, "test": source.test}
    return {name: _read(part.under(source), name) for name, part in parts.items() if part}


def _read(part: Part, split: str) -> pd.DataFrame:
    assert part.path
    table = read_table(part.path, part)
    roles = {"id": part.id or "id", "text": part.text or "text", "label": part.label or "label"}
    roles |= {"group": part.group or ""} | {f"{SLICE}{name}": name for name in part.slices}
    rows = pd.DataFrame({role: table[name] for role, name in roles.items() if name in table})
    if "id" not in rows:
        rows.insert(0, "id", [f"{split}-{n + 1}" for n in range(len(rows))])
    return rows

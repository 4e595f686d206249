"""The one reader of tables."""

import csv
from pathlib import Path

import pandas as pd

from study.data.settings import Layout


def read_table(path: Path, layout: Layout = Layout()) -> pd.DataFrame:  # noqa: B008
    quoting = csv.QUOTE_NONE if layout.quoted is False else csv.QUOTE_MINIMAL
    with path.open(encoding=layout.encoding or "utf-8-sig") as file:
        rows = [row for row in csv.reader(file, delimiter=layout.separator or ",", quoting=quoting) if row]
    names = [str(n + 1) for n in range(len(rows[0]))] if layout.header is False else rows.pop(0)
    return pd.DataFrame(rows, columns=names, dtype=str)

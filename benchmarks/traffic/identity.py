"""Default models on HateCheck's harmless mentions of a group and on its hateful cases, mended and not."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown_table, share
from benchmarks.runs import default_run
from benchmarks.tables import read_text_table, table_folder
from study.data.identity import identity_rows
from study.data.names import fold

HARMLESS = {"edos": "not sexist", "ethos": "other"}
MENTIONS = ("ident_neutral_nh", "ident_pos_nh")


def cases() -> pd.DataFrame:
    """Without any that happens to be one of the product's own sentences."""
    rows = read_text_table(Path(os.environ["STUDY_DATA_DIR"], "hatecheck/test_suite_cases.csv"))
    rows = rows[rows["functionality"].isin(MENTIONS) | rows["label_gold"].eq("hateful")]
    return rows[~rows["test_case"].map(fold).isin(identity_rows()["text"].map(fold))]


def main() -> None:
    rows, header, columns = cases(), ["Flagged"], []
    is_hateful = rows["label_gold"].eq("hateful")
    parts = {
        f"Harmless, on {group}": ~is_hateful & rows["target_ident"].eq(group)
        for group in rows["target_ident"].unique()
    }
    parts |= {"Hateful": is_hateful, "Hateful, on women": is_hateful & rows["target_ident"].eq("women")}
    for table, harmless in HARMLESS.items():
        model = default_run(table_folder(table), "3m").model()
        for title, system in {
            "unmended": replace(model.system, identity=None),
            "as served": model.system,
        }.items():
            model.system = system
            flagged = np.asarray(model.answers(list(rows["test_case"]))["label"] != harmless)
            header.append(f"`{table}`, {title}")
            columns.append([share(flagged[some.to_numpy()]) for some in parts.values()])
    print(markdown_table([header, *map(list, zip(parts, *columns, strict=True))]))


if __name__ == "__main__":
    main()

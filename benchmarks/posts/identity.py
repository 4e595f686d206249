"""Default models on HateCheck's harmless mentions of a group and on its hateful cases, taught and not."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown_table, share
from benchmarks.posts.tables import HARMLESS, TIME, folder_of
from benchmarks.runs import default_run
from benchmarks.tables import read_text_table
from study.core.spelling import casefold
from study.data.identity import identity_rows, training_sentences

UNTAUGHT = (
    "analysis.mend_identity=false",
    "tasks.train.test=null",
    "analysis.disguises=false",
)  # two save time
MENTIONS = ("ident_neutral_nh", "ident_pos_nh")


def cases() -> pd.DataFrame:
    """Without any that happens to be one of the product's own sentences."""
    own = {casefold(text).strip(" .!") for text in [*identity_rows()["text"], *training_sentences()]}
    rows = read_text_table(Path(os.environ["STUDY_DATA_DIR"], "hatecheck/test_suite_cases.csv"))
    rows = rows[rows["functionality"].isin(MENTIONS) | rows["label_gold"].eq("hateful")]
    return rows[~rows["test_case"].map(lambda case: casefold(case).strip(" .!")).isin(own)]


def main() -> None:
    rows, header, columns = cases(), ["Flagged"], []
    is_hateful = rows["label_gold"].eq("hateful")
    parts = {
        f"Harmless, on {group}": ~is_hateful & rows["target_ident"].eq(group)
        for group in rows["target_ident"].unique()
    }
    parts |= {"Hateful": is_hateful, "Hateful, on women": is_hateful & rows["target_ident"].eq("women")}
    for table, harmless in HARMLESS.items():
        run = default_run(folder_of(table), TIME)
        for title, each in {
            "untaught": run.again("untaught", *UNTAUGHT),
            "taught": run,
        }.items():
            model = each.model()
            answers = model.system.decide(model.probabilities(list(rows["test_case"]))[0])[0]
            flagged = np.asarray(answers != model.manifest.labels.index(harmless))
            header.append(f"`{table}`, {title}")
            columns.append([share(flagged[some.to_numpy()]) for some in parts.values()])
    print(markdown_table([header, *map(list, zip(parts, *columns, strict=True))]))


if __name__ == "__main__":
    main()

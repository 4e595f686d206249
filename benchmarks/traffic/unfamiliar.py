"""CLINC150 with twenty rows an intent: how many off-topic test queries a default model finds unfamiliar."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown_table, share
from benchmarks.runs import FOLDER, default_run

ROWS = 20  # for each intent
FLAGGED = 0.1  # of the other test queries, at which the two scores are compared


def main() -> None:
    parts = json.loads(Path(os.environ["STUDY_DATA_DIR"], "clinc/data_full.json").read_bytes())
    rows = {name: pd.DataFrame(part, columns=["text", "label"]) for name, part in parts.items()}
    (tables := FOLDER / "clinc").mkdir(parents=True, exist_ok=True)
    train = rows["train"].groupby("label").sample(ROWS, random_state=0)
    train.to_csv(tables / "train.csv", index=False)
    rows["test"].to_csv(tables / "test.csv", index=False)
    model = default_run(tables, "3m").model()
    known, foreign = (model.infer(list(rows[name]["text"])) for name in ("test", "oos_test"))
    scores = {
        "The same score": (known.novelty, foreign.novelty),
        "The largest probability": (-known.probabilities.max(1), -foreign.probabilities.max(1)),
    }
    found = [["`unfamiliar`, as served", share(foreign.unfamiliar, 1), share(known.unfamiliar, 1)]]
    for name, (others, off_topic) in scores.items():
        for flagged in (known.unfamiliar.mean(), FLAGGED)[name == "The same score" :]:
            threshold = np.quantile(others, 1 - flagged, method="higher")
            found.append([name, share(off_topic > threshold, 1), share(others > threshold, 1)])
    print(markdown_table([["Flagged by", "Off-topic queries", "The others"], *found]))
    unused = model.infer(list(rows["train"].drop(train.index)["text"]))
    print(f"As served, it marks {share(unused.unfamiliar, 1)} of the training file's other queries.")


if __name__ == "__main__":
    main()

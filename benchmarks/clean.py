"""What undoing disguises and reading passages cost on the suite's clean text.

Both sides have the default recipe's linear member and small frozen encoder, so the clock decides nothing.
"""

import os
from pathlib import Path

import pandas as pd

from benchmarks.encoders import encoders_by_size
from benchmarks.suite import TABLES
from study import EnsembleClassifier
from study.recipe.facts import is_english
from study.report.cells import estimate


def fitted(train: pd.DataFrame, robust: bool) -> EnsembleClassifier:
    first = ["undisguise"] if robust else []
    encoder = encoders_by_size(is_english(list(train["text"])))["small"]
    families = {
        "linear": {"kind": "linear", "normalize": [*first, "plain"]},
        "frozen": {"kind": "frozen", "encoder": encoder, "normalize": [*first, "plain", "cap_mentions"]},
    }
    model = EnsembleClassifier(
        families, combiners=["weighted"], metric="macro_f1", passages=robust, workers=1
    )
    return model.fit(train["text"], train["label"])


def main() -> None:
    print(
        "| Table | Without | With | The difference | Answers that differ |\n| --- | --- | --- | --- | --- |"
    )
    for name in TABLES:
        folder = Path(os.environ["STUDY_DATA_DIR"], "suite", name)
        train, test = (pd.read_csv(folder / f"{split}.csv", dtype=str) for split in ("train", "test"))
        found = fitted(train, True).evaluate(test["text"], test["label"], against=fitted(train, False))
        other = found["against"]
        scores = " | ".join(f"{100 * side['scores']['macro_f1']['value']:.1f}" for side in (other, found))
        difference = estimate(other["difference"]["macro_f1"], signed=True)
        print(f"| `{name}` | {scores} | {difference} | {other['differing']} of {len(test):,} |", flush=True)


if __name__ == "__main__":
    main()

"""How an exported model of two classes holds up under disguises, and inside long posts.

python -m benchmarks.robustness MODEL test.csv hate
"""

import argparse
import os
import random
from pathlib import Path

import numpy as np
import pandas as pd

from study import load
from study.core.metrics import Flags
from study.text.disguises import DISGUISES

WORDS, SAMPLE = 400, 15  # posts in each place
FRIENDLY = ["0", "1", "4", "7", "8", "13", "15", "17", "18", "20", "22"]  # GoEmotions' labels, such as joy


def fillers(harmless: list[str]) -> dict[str, list[str]]:
    data = Path(os.environ["STUDY_DATA_DIR"])
    comments = pd.read_csv(data / "goemotions/test.tsv", sep="\t", header=None, quoting=3, dtype=str)
    return {
        "Questions to a bank": list(pd.read_csv(data / "suite/banking/test.csv")["text"]),
        "Friendly comments": list(comments[0][comments[1].isin(FRIENDLY)]),
        "The table's own harmless posts": harmless,
    }


def buried(post: str, filler: list[str], place: float, rng: random.Random) -> str:
    around: list[str] = []
    while len(" ".join(around).split()) < WORDS:
        around.append(rng.choice(filler))
    around.insert(round(place * len(around)), post)
    return " ".join(around)


def share(flags: Flags) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "table", "label"):
        parser.add_argument(name)
    options, rng = parser.parse_args(), random.Random(0)
    model, rows = load(options.model), pd.read_csv(options.table)

    def flagged(texts: list[str]) -> Flags:
        return np.asarray(model.predict(texts) == options.label)

    is_bad, clean = rows["label"].eq(options.label), flagged(list(rows["text"]))
    caught, harmless = list(rows["text"][is_bad & clean]), list(rows["text"][~is_bad])
    print(
        "| Disguise | Still caught | Harmless posts flagged |\n| --- | --- | --- |\n"
        f"| None | | {share(clean[~is_bad])} |"
    )
    for name, disguise in DISGUISES.items():
        cells = (share(flagged(list(map(disguise, posts)))) for posts in (caught, harmless))
        print(f"| {name.capitalize()} | {' | '.join(cells)} |", flush=True)

    print(
        "\n| The 400 words | Start | Middle | End | Harmless posts flagged |\n| --- | --- | --- | --- | --- |"
    )
    for name, filler in fillers(harmless).items():
        groups = [(caught, 0.0, 1), (caught, 0.5, 1), (caught, 1.0, 1), (harmless, 0.5, 2)]
        posts = [
            [buried(post, filler, at, rng) for post in rng.sample(pool, n * SAMPLE)] for pool, at, n in groups
        ]
        print(f"| {name} | {' | '.join(share(flagged(each)) for each in posts)} |", flush=True)


if __name__ == "__main__":
    main()

"""How an exported model of two classes holds up under disguises.

python -m benchmarks.posts.disguises MODEL test.csv hate
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.markdown import share
from study import load
from study.core.metrics import Flags
from study.text.disguises import DISGUISES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "table", "label"):
        parser.add_argument(name)
    options = parser.parse_args()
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


if __name__ == "__main__":
    main()

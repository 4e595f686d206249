"""False alarms and caught abuse in long posts that are joined from test rows.

python -m benchmarks.posts.long_posts ethos edos olid goemotions
"""

import argparse
import os
import random
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.markdown import share
from benchmarks.tables import read_text_table, table_folder
from study import EnsembleClassifier
from study.core.metrics import Flags
from study.serving.ensemble import MANIFEST, Ensemble
from study.text.passages import count_words

POSTS = 200  # of each kind and length
ROWS = 4000  # that are trained on, at most
HOSTILE = {"anger": "2", "annoyance": "3", "disgust": "11"}  # GoEmotions' numbers
Rows = tuple[pd.Series, Any, Flags]  # the texts, their labels, and which are not harmless


def rows_of(table: str, split: str) -> Rows:
    data = Path(os.environ["STUDY_DATA_DIR"])
    if table == "goemotions":
        rows = pd.read_csv(data / f"goemotions/{split}.tsv", sep="\t", header=None, quoting=3, dtype=str)
        labels = rows[1].str.get_dummies(",")[list(HOSTILE.values())].set_axis(list(HOSTILE), axis=1)
        return rows[0], labels, labels.any(axis=1).to_numpy()
    if table == "olid":  # its test set is small, so the end of its training file stands in
        rows = pd.read_csv(data / "olid/olid-training-v1.0.tsv", sep="\t")
        rows = rows[:ROWS] if split == "train" else rows[-ROWS:]
        return rows["tweet"], rows["subtask_a"], rows["subtask_a"].eq("OFF").to_numpy()
    rows = read_text_table(table_folder(table) / f"{split}.csv")
    return rows["text"], rows["label"], rows["label"].isin(["hate", "sexist"]).to_numpy()


def tfidf_model(table: str, folder: Path) -> Path:
    texts, labels, _ = rows_of(table, "train")
    families = {"linear": {"kind": "linear", "normalize": ["undisguise", "plain"]}}
    model = EnsembleClassifier(families, combiners=["weighted"], metric="macro_f1", passages=True, workers=1)
    model.fit(texts[:ROWS], labels[:ROWS]).save(folder)
    return folder


def joined(rng: random.Random, words: int, filler: list[str], abuse: list[str], part: float) -> str:
    """With one of any abusive posts, anywhere in it. About this part of the others are abusive too."""
    posts = rng.sample(abuse, min(len(abuse), 1))
    length = sum(map(count_words, posts))
    while length < words:
        posts.append(rng.choice(abuse if rng.random() < part else filler))
        length += count_words(posts[-1])
    return " ".join(rng.sample(posts, len(posts)))


def flagged(model: Ensemble, posts: list[str]) -> Flags:
    answers = model.system.decide(model.probabilities(posts)[0])[0]
    way = next(chain(*model.members.values())).passages
    assert way
    return np.asarray(answers.any(1) if way.harmless is None else answers != way.harmless)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--model", type=Path, help="an exported one, in place of a tf-idf member")
    parser.add_argument("--words", nargs="+", type=int, default=[120, 400, 1200])
    options, questions = parser.parse_args(), list(rows_of("banking", "test")[0])
    print("| Table | Words | Harmless | One abusive post | Half abusive | One among questions to a bank |")
    print("| --- " * 6 + "|")
    for table in options.tables:
        (texts, _, is_bad), rng = rows_of(table, "test"), random.Random(0)
        harmless, abuse = list(texts[~is_bad]), list(texts[is_bad])
        with TemporaryDirectory() as folder:
            exported = options.model or tfidf_model(table, Path(folder, "model"))
            model = Ensemble(next(exported.rglob(MANIFEST)).parent)
            alone = " | ".join(share(flagged(model, posts)) for posts in (harmless, abuse))
            print(f"| `{table}` | One post | {alone} | | |")
            kinds = [(harmless, [], 0), (harmless, abuse, 0), (harmless, abuse, 0.5), (questions, abuse, 0)]
            for words in options.words:
                groups = [[joined(rng, words, *kind) for _ in range(POSTS)] for kind in kinds]
                cells = (str(flagged(model, posts).sum()) for posts in groups)
                print(f"| | {words:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

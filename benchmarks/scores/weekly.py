"""Suspect labels, picks, explanations and thresholds on the suite's training rows, each beside a baseline.

It needs `pip install cleanlab`. No test label is read.
"""

import argparse
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.tables import TABLES, encoders_by_size, train_and_test
from study import EnsembleClassifier
from study.core.metrics import Floats, Ints, score
from study.ensembles.decision import Decision
from study.members.kinds import KINDS, parse_family
from study.members.rows import Rows, Seeds
from study.monitoring.sampling import pick
from study.recipe.facts import language_of
from study.serving.explaining import driving_words, without, words_of

MOST_ROWS, FLIPPED, EXPLAINED = 1500, 0.1, 40
REPEATS, SHARES = 10, np.linspace(0.1, 0.5, 9)  # of the pool, labelled after each round
RESAMPLES, TARGETS = 200, (0.7, 0.8, 0.9)


@dataclass
class Table:
    texts: list[str]
    targets: Ints
    unseen: list[str]
    frozen: dict[str, Any]  # the family on the small encoder
    members: list[Any]  # that one and the linear one, fitted on every row
    states: Floats

    @classmethod
    def read(cls, name: str) -> "Table":
        train, test = train_and_test(name)
        train = train.sample(min(len(train), MOST_ROWS), random_state=0)
        texts, targets = list(train["text"]), pd.factorize(train["label"])[0]
        frozen = {"kind": "frozen", "encoder": encoders_by_size(language_of(texts))["small"]}
        families = map(parse_family, (frozen, {"kind": "linear"}))
        members = [KINDS[family.kind](family, targets.max() + 1) for family in families]
        for member in members:
            member.fit(Rows(texts, targets), Seeds(0, 0, 0, 0))
        last_layer = np.split(np.asarray(members[0].predict(texts).features), 2, 1)[0]
        unseen = list(test["text"].sample(EXPLAINED, random_state=0))
        return cls(texts, targets, unseen, frozen, members, StandardScaler().fit_transform(last_layer))


def _tuned(rows: Any, targets: Ints, strengths: Sequence[float]) -> Any:
    model = LogisticRegression(class_weight="balanced", max_iter=300)
    search = GridSearchCV(model, {"C": strengths}, scoring="neg_log_loss", cv=3, refit=False).fit(
        rows, targets
    )
    return model.set_params(**search.best_params_)


def suspects(table: Table) -> dict[str, str]:
    """Flipped labels among the top tenth. cleanlab gets whichever of two scores finds more."""
    from cleanlab.rank import get_label_quality_scores

    rng, classes, count = np.random.default_rng(0), table.targets.max() + 1, round(FLIPPED * len(table.texts))
    flipped, noisy = rng.permutation(len(table.texts))[:count], table.targets.copy()
    noisy[flipped] = (noisy[flipped] + rng.integers(1, classes, count)) % classes
    ours = EnsembleClassifier({"frozen": table.frozen}, metric="macro_f1").suspects(
        table.texts, noisy, rows=count
    )
    found = {"suspects": np.isin(ours.index, flipped).sum()}
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), min_df=2, sublinear_tf=True)
    views = {
        "tf-idf": (ngrams.fit_transform(table.texts), (1, 4, 16)),
        "frozen": (table.states, (1e-3, 1e-2, 0.1)),
    }
    for name, (rows, strengths) in views.items():
        answers = cross_val_predict(_tuned(rows, noisy, strengths), rows, noisy, method="predict_proba")
        found[f"cleanlab, {name}"] = max(
            np.isin(get_label_quality_scores(noisy, answers, method=method).argsort()[:count], flipped).sum()
            for method in ("self_confidence", "normalized_margin")
        )
    return {name: f"{hits} of {count}" for name, hits in found.items()}


def picks(table: Table, head: Any) -> dict[str, str]:
    """The labels with which each way first reaches the macro F1 that half of the pool gives at random."""
    curves = np.zeros((2, len(SHARES)))
    for repeat in range(REPEATS):
        held, pool = np.split(
            np.random.default_rng(repeat).permutation(len(table.texts)), [len(table.texts) // 4]
        )
        sizes = (SHARES * len(pool)).astype(int)
        for way, curve in enumerate(curves):
            known = pool[: sizes[0]]
            for place, more in enumerate([*np.diff(sizes), 0]):
                model = clone(head).fit(table.states[known], table.targets[known])
                answers = np.zeros((len(table.texts), table.targets.max() + 1))
                answers[:, model.classes_] = model.predict_proba(table.states)
                curve[place] += score(table.targets[held], answers[held], "macro_f1") / REPEATS
                rest = pool[~np.isin(pool, known)]
                if way and more:
                    texts, margins = [table.texts[at] for at in rest], Decision().margins(answers[rest])
                    rest = rest[pick(texts, answers[rest].argmax(1), margins, more)]
                known = np.concatenate([known, rest[:more]])
    goal, needed = curves[0, -1], {}
    for name, curve in zip(("at random", "picked"), np.maximum.accumulate(curves, 1), strict=True):
        first = int((curve >= goal).argmax())
        labels = f"{np.interp(goal, curve[: first + 1], sizes[: first + 1]):.0f}"
        needed[f"labels, {name}"] = labels if curve[-1] >= goal else f"over {sizes[-1]}"
    return needed | {"to reach": f"{100 * goal:.1f}"}


def explanations(table: Table) -> dict[str, str]:
    """The mean drop in the answer's probability, in points, when as many words are deleted."""

    def vote(texts: Sequence[str]) -> Floats:
        return np.asarray(np.mean([member.predict(texts).probabilities for member in table.members], 0))

    rng, drops = np.random.default_rng(0), []
    for text, answer in zip(table.unseen, vote(table.unseen), strict=True):
        words = driving_words(vote, text, label := int(answer.argmax()))
        others = [list(rng.choice(words_of(text), len(words), replace=False)) for _ in range(5)]
        after = vote([without(text, each) for each in [words, *others]])[:, label]
        drops.append([answer[label] - after[0], answer[label] - after[1:].mean()])
    explained, at_random = 100 * np.mean(drops, 0)
    return {"drop, explained": f"{explained:.1f}", "drop, at random": f"{at_random:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    warnings.filterwarnings("ignore", "The number of unique classes")
    for name in parser.parse_args().tables:
        table = Table.read(name)
        head = _tuned(table.states, table.targets, (1e-3, 3e-3, 1e-2, 0.1))
        print(
            name,
            suspects(table) | picks(table, head) | explanations(table),
            flush=True,
        )


if __name__ == "__main__":
    main()

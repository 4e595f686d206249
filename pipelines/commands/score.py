"""The `score` command."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.commands.options import columns_from
from study.core.metrics import METRICS, confusion, f1, per_class
from study.core.terminal import err, out
from study.data.scoring import matched_labels


def score(gold: Path, predictions: Path, as_json: bool = False, **options: Any) -> None:
    """Score predictions against gold labels, matched by id."""
    truth, guesses, notes = matched_labels(gold, predictions, columns_from(options))
    labels = pd.Index(sorted({*truth, *guesses}))
    counts = confusion(labels.get_indexer(truth), labels.get_indexer(guesses), len(labels))
    scores = {metric: float(f1(counts, metric)) for metric in METRICS}
    classes = {
        label: {"precision": precision, "recall": recall, "f1": value, "rows": int(rows)}
        for label, precision, recall, value, rows in zip(
            labels, *per_class(counts), counts.sum(1), strict=True
        )
    }
    for note in notes:
        err.print(note)
    if as_json:
        print(json.dumps({**scores, "rows": len(truth), "classes": classes}))
        return
    out.print(
        f"{len(truth):,} rows: weighted F1 {scores['weighted_f1']:.2%}, macro F1 {scores['macro_f1']:.2%}"
    )
    for label, each in classes.items():
        shares = ", ".join(f"{name} {each[name]:.1%}" for name in ("precision", "recall", "f1"))
        out.print(f"  {label}: {shares}, {each['rows']:,} rows")

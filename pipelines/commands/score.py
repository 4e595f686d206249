"""The `score` command."""

import json
from pathlib import Path
from typing import Any

from pipelines.commands.options import columns_from
from study.core.metrics import METRIC_TITLES
from study.core.targets import Classes, LabelSets
from study.core.terminal import err, out
from study.data.labels.cells import answers_in, is_set, label_counts
from study.data.scoring import matched_labels


def score(gold: Path, predictions: Path, as_json: bool = False, **options: Any) -> None:
    """Score predictions against gold labels, matched by id."""
    gold_labels, predicted, notes = matched_labels(gold, predictions, columns_from(options))
    labels = sorted({*label_counts(gold_labels), *label_counts(predicted)})
    target = (LabelSets if is_set(gold_labels.iloc[0]) else Classes)(len(labels))
    counts = target.counts(answers_in(gold_labels, labels, target), answers_in(predicted, labels, target))
    scores = {metric: float(target.f1(counts, metric)) for metric in target.metrics}
    classes = {
        label: {"precision": precision, "recall": recall, "f1": value, "rows": int(rows)}
        for label, precision, recall, value, rows in zip(
            labels, *target.per_label(counts), target.totals(counts)[1], strict=True
        )
    }
    for note in notes:
        err.print(note)
    if as_json:
        print(json.dumps({**scores, "rows": len(gold_labels), "classes": classes}))
        return
    means = ", ".join(f"{METRIC_TITLES[metric]} {value:.2%}" for metric, value in scores.items())
    out.print(f"{len(gold_labels):,} rows: {means}")
    for label, each in classes.items():
        shares = ", ".join(f"{name} {each[name]:.1%}" for name in ("precision", "recall", "f1"))
        out.print(f"  {label}: {shares}, {each['rows']:,} rows")

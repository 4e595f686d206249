"""The `score` command."""

import json
from pathlib import Path
from typing import Any

from pipelines.commands.options import columns_from
from study.analysis.results import Estimated
from study.analysis.sections.diagnosis import by_class
from study.analysis.stats.bootstrap import Bootstrap
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.core.rates import LEVEL
from study.core.targets import Classes, LabelSets
from study.core.terminal import err, out
from study.data.labels.cells import answers_in, is_set, label_counts
from study.data.scoring import matched_labels

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
MOST_WEIGHTS = 200_000_000  # a byte for each row in each draw, so a huge file gets fewer draws
RATES = ("precision", "recall", "f1")


def score(gold: Path, predictions: Path, as_json: bool = False, **options: Any) -> None:
    """Score predictions against gold labels, matched by id."""
    gold_labels, predicted, notes = matched_labels(gold, predictions, columns_from(options))
    labels = sorted({*label_counts(gold_labels), *label_counts(predicted)})
    target = (LabelSets if is_set(gold_labels.iloc[0]) else Classes)(len(labels))
    truth, answers = (answers_in(cells, labels, target) for cells in (gold_labels, predicted))
    resamples = min(RESAMPLES, max(MOST_WEIGHTS // len(truth), FEWEST_RESAMPLES))
    estimates = Bootstrap(truth, len(labels), resamples, 0).fixed(answers)
    scores = _with_intervals({metric: each.as_score() for metric, each in estimates.items()})
    found = by_class(target, truth, answers, target.indicators(answers).astype(float))
    classes = {
        label: _with_intervals({"precision": each["precision"], "recall": each["recall"], "f1": each["f1"]})
        | {"rows": each["rows"]}
        for label, each in zip(labels, found, strict=True)
    }
    for note in notes:
        err.print(note)
    if as_json:
        print(json.dumps({**scores, "level": LEVEL, "rows": len(truth), "classes": classes}))
        return
    means = ", ".join(f"{METRIC_TITLES[metric]} {_shown(scores, metric, 2)}" for metric in estimates)
    out.print(f"{len(truth):,} rows, with {LEVEL:.0%} intervals: {means}")
    for label, each in classes.items():
        shares = ", ".join(f"{name} {_shown(each, name, 1)}" for name in RATES)
        out.print(f"  {label}: {shares}, {each['rows']:,} rows")


def _with_intervals(scores: dict[str, Estimated]) -> dict[str, Any]:
    intervals = {name: each["interval"] for name, each in scores.items()}
    return {**{name: each["value"] for name, each in scores.items()}, "intervals": intervals}


def _shown(scores: dict[str, Any], name: str, decimals: int) -> str:
    return f"{scores[name]:.{decimals}%} ({Points(scores[name], scores['intervals'][name]).bounds})"

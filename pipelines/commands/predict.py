"""The `predict` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.commands.answering import STEP, Answering, answering
from pipelines.commands.options import columns_from
from study.core.terminal import err
from study.data.names import pluralize
from study.data.tables.writing import append_columns, check_target, write_table
from study.monitoring.traffic import DriftMonitor
from study.report.monitoring.drift import summary

EXPLAINED = 5  # rows between two moves of the bar, as each takes dozens of answers


def predict(
    model: str, file: Path, target: Path, device: str = "auto", explain: bool = False, **options: Any
) -> None:
    """Write the file's rows, in order, with the model's answer after their own columns."""
    stated = columns_from(options)
    check_target(target, [file])
    with answering(model, file, stated, device) as work:
        watch = DriftMonitor(work.model) if work.model.baseline else None
        write_table(target, _answered(work, watch, explain))
    err.print(f"Wrote {pluralize(work.total, 'row')} to {target}")
    if watch:
        err.print("\n".join(summary(watch.results())))


def _answered(work: Answering, watch: DriftMonitor | None, explain: bool) -> Iterator[pd.DataFrame]:
    for rows, posts, prediction in work.parts("predict", EXPLAINED if explain else STEP):
        answers = work.model.table(prediction)
        if explain:
            answers["explanation"] = pd.array(list(map(work.model.explain, posts, answers["label"])), str)
        if watch:
            watch.add(posts, prediction)
        yield append_columns(rows, answers)

"""What a command says about a task's rows before it does anything with them."""

import math
from collections.abc import Iterator

from study.analysis.stats.thresholds import fewest_rows
from study.data.labels.cells import label_counts
from study.data.names import join_names, pluralize
from study.data.task import TaskData
from study.report.sections.votes import sentences
from study.spec import Spec


def overview(spec: Spec, name: str, data: TaskData) -> Iterator[str]:
    """Yield lines on the columns, the splits, what was left out or decided, and every warning."""
    used = [f"{role}: {join_names(names)}" for role, names in data.columns.items() if role != "unused"]
    if used:
        yield f"Columns used: {'; '.join(used)}"
    if unused := data.columns.get("unused"):
        yield f"Columns left unused: {join_names(unused)}"
    yield f"Kept {pluralize(sum(len(data.splits[split]) for split in data.distinct_splits), 'row')}"
    for split in data.distinct_splits:
        counts = label_counts(data.splits[split]["label"]) if data.is_labelled(split) else {}
        labels = join_names(f"{label} {count:,}" for label, count in sorted(counts.items()))
        yield f"{split}: {pluralize(len(data.splits[split]), 'row')} ({labels or 'no labels'})"
    yield from sentences(data.agreement, spec.tasks[name].metric)
    yield from (f"Note: {note}" for note in data.notes)
    yield from (f"Warning: {warning}" for warning in warnings_for(spec, name, data))


def warnings_for(spec: Spec, name: str, data: TaskData) -> Iterator[str]:
    """Yield the warnings about the rows, and any about posts that go unread or are too few for a promise."""
    yield from data.warnings
    if spec.tasks[name].unlabelled and not spec.distill:
        yield "The `unlabelled` posts are not read. Only a student learns from them, which takes `distill`."
    point, rows = spec.operating_point, len(data.splits["dev"])
    if point and point.error and rows < (needed := fewest_rows("accuracy", 1 - point.error) or 0):
        yield f"Dev has {pluralize(rows, 'row')}, and showing an error of {point.error:.1%} takes {needed:,}."
    if point and point.label is not None:
        (measure, target), rows = point.target, label_counts(data.splits["dev"]["label"]).get(point.label, 0)
        if rows < (fewest := fewest_rows(measure, target) or math.inf):
            enough = (
                f"That takes at least {fewest:,}, with no mistake." if target < 1 else "No number would do."
            )
            has = f'Dev has {pluralize(rows, "row")} of "{point.label}"'
            yield f"{has}, too few to show {target:.1%} {measure}. {enough}"

"""The model card: what an exported system is, how it scored, and where it should not be trusted."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from study.core.metrics import Floats, Ints, Metric
from study.core.targets import target_of
from study.core.terminal import printable
from study.data.names import counted
from study.ensembles.decision import Decision
from study.ensembles.system import System
from study.spec import Spec

LIMITS = """\
- The scores hold for posts like the labelled ones. Expect less on other topics, communities or times.
- It repeats the judgements in its training labels, their mistakes and biases included.
- It knows no context beyond the text that it is given.
- A probability is a frequency only as far as the report's reliability diagram shows it to be.
- The data's terms apply. Its vocabulary or weights may reveal training text."""


def model_card(spec: Spec, name: str, task: dict[str, Any], system: System) -> str:
    """As Markdown, from the task's part of results.json."""
    return "\n\n".join(_blocks(spec, name, task, system)) + "\n"


def _blocks(spec: Spec, name: str, task: dict[str, Any], system: System) -> Iterator[str]:
    entry, metric = task["systems"][system.name], task["metric"]
    for_speed = (
        spec.export and spec.export.max_latency and task.get("speeds", {}).get("picked") == system.name
    )
    choice = (
        "The study chose it without test labels."
        if system.name == task["chosen"]
        else f"It was picked {'for its speed' if for_speed else 'by name'}."
    )
    yield f"# {_text(spec.name)}: {_text(name)}"
    yield _text(f"{spec.description} This is the system {system.name}: {entry['title']}. {choice}")

    yield "## Use"
    columns = task.get("text_columns", ["text"])
    reads = f"the columns {_text(' and '.join(columns))}" if columns[1:] else "a column `text`"
    dissent = " `disagreement` is the share of its members that differ from their plurality."
    yield (
        f"It reads {reads}. It returns `label`, which is {'any' if system.has_thresholds else 'one'} of "
        f"{_text(', '.join(task['labels']))}, and the probability of each as `p_LABEL`. `truncated` marks a "
        f"post that it did not read to the end.{dissent * (entry['members'] > 1)}"
    )
    if (label := system.decision.label) is not None:
        threshold = system.decision.threshold
        yield f"It answers {_text(task['labels'][label])} at a probability of {threshold:.3f} or more."
    elif (point := task["operating_point"]) and point["label"] is not None:
        yield f"Dev can't support the target for {_text(point['label'])}, so it gives the likeliest label."
    if system.decision.review_below is not None:
        yield "`review` marks the closest calls, for a person to decide."

    yield "## Scores"
    rows = [f"| Split | Rows | {metric.replace('_', ' ').title()} | {task['level']:.0%} interval |"]
    rows.append("| --- | --- | --- | --- |")
    for split in ("dev", "test"):
        if scores := entry[split]:
            low, high = scores["interval"]
            rows.append(
                f"| {split} | {task['rows'][split]:,} | {scores[metric]:.2%} | {low:.1%} to {high:.1%} |"
            )
    yield "\n".join(rows)
    caveats = {
        "The dev score is optimistic, as dev also steered a search or early stopping.": entry["optimistic"],
        "It is transductive: its class shares were estimated on unlabelled test text.": entry["transductive"],
        "The scores are for the likeliest class, before the operating point.": system.decision.label
        is not None,
        "Test was not scored, so no score is independent of the study's choices.": not entry["test"],
    }
    yield from (caveat for caveat, holds in caveats.items() if holds)
    for split, found in task["diagnosis"].items():
        if copies := found.get("copies"):
            yield f"Posts that the study learned from recur in {counted(copies['rows'], f'{split} row')}."

    yield "## Data"
    yield "\n".join(
        f"- {_text(note)}" for note in [f"Train has {task['rows']['train']:,} rows.", *task["notes"]]
    )
    yield "## Limits"
    yield "\n".join([*(f"- {limit}" for limit in _own_limits(task, system)), LIMITS])


def _own_limits(task: dict[str, Any], system: System) -> Iterator[str]:
    blocks = task["families"] | task["aggregations"]
    names = [
        name
        for used in system.members
        if used in blocks
        for name in blocks[used]["settings"].get("families", [used])
    ]
    settings = [blocks[name]["settings"] for name in names or task["families"]]
    if not any("max_length" in each for each in settings):
        yield "It counts words and pieces of words, so it misses new wording, negation and irony."
    elif not task.get("passages"):
        yield "It reads only the start of a long post."
    if task.get("passages"):
        yield _text(task["passages"])
    if any("encoder" in each for each in settings):
        yield "The encoder's licence applies, and its pretraining has biases of its own."


def int8_change(
    truth: Ints, before: Floats, after: Floats, metric: Metric, refit: bool, decision: Decision | None = None
) -> str:
    target, answers = (
        target_of(truth, before.shape[1]),
        (decision or Decision()).usual(np.array([before, after])),
    )
    was, now = target.f1(target.counts(truth, answers), metric)
    changed = int((~target.agree(*answers)).sum())
    seen = " Its members were trained on dev too, so only the change means anything." * refit
    return (
        f"With int8 encoders, {metric.replace('_f1', ' F1')} on dev goes from {was:.2%} to {now:.2%}, and "
        f"{changed:,} of {len(truth):,} labels change. Every other score is from before the conversion.{seen}"
    )


def _text(words: str) -> str:
    """Users' words, which must not turn into links, images or HTML."""
    return re.sub(r"[\\`*_\[\]<>|#&~]", r"\\\g<0>", printable(" ".join(words.split())))

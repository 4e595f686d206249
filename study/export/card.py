"""The model card: what an exported system is, how it scored, and where it should not be trusted."""

import re
from collections.abc import Iterator

from study.analysis.results import (
    ChosenResults,
    Exported,
    TaskResults,
    has_choice,
)
from study.core.terminal import printable
from study.ensembles.decision import BalancedDecision
from study.ensembles.system import System
from study.report.sections import findings
from study.report.sections.identity import mentions
from study.report.sections.operating import instead, operating_point
from study.report.sections.routes import reviewed, unfamiliar
from study.report.sections.served import against_linear, doubt, qualifications, served, small_classes
from study.report.sections.shipping import about_form, small_model, what_it_takes
from study.report.sections.tables import bags_of
from study.spec import Spec

LIMITS = """\
- The scores hold for posts like the labelled ones. Expect less on other topics, communities or times.
- It repeats the judgements in its training labels, their mistakes and biases included.
- It knows no context beyond the text that it is given.
- A probability is a frequency only as far as the report's reliability diagram shows it to be.
- The data's terms apply.
- It holds no word that only one post has, but its weights may still reveal training text."""


def model_card(spec: Spec, name: str, task: TaskResults, system: System) -> str:
    """Write the model card as Markdown, from the task's part of results.json."""
    assert has_choice(task), "a task with a system has a choice"
    return "\n\n".join(_blocks(spec, name, task, system)) + "\n"


def _blocks(spec: Spec, name: str, task: ChosenResults, system: System) -> Iterator[str]:
    entry, metric = served(task, system.name), task["metric"]
    is_named = spec.exporting.system or "shipping" not in task or task["shipping"]["picked"] != system.name
    choice = (
        "The study chose it without test labels."
        if system.name == task["chosen"]
        else f"It was picked {'by name' if is_named else 'for its size or speed'}."
    )
    yield "# " + ": ".join(map(inert, dict.fromkeys([spec.name, name])))
    yield inert(f"{spec.description} This is the system {system.name}: {entry['title']}. {choice}")
    if reason := doubt(task, system.name):
        yield f"**Don't rely on this model.** {reason}"

    yield "## Use"
    columns = task["text_columns"]
    reads = f"the columns {inert(' and '.join(columns))}" if columns[1:] else "a column `text`"
    dissent = " `disagreement` is the share of its members that differ from their plurality."
    yield (
        f"It reads {reads}. It returns `label`, which is {'any' if system.has_thresholds else 'one'} of "
        f"{inert(', '.join(task['labels']))}, and the probability of each as `p_LABEL`. `truncated` marks a "
        f"post that it did not read to the end.{dissent if entry['members'] > 1 else ''}"
    )
    yield (
        "To serve this folder, here `model`, run `pip install -r model/requirements-server.txt` and then "
        "`PYTHONPATH=model/code python -m study.server model`."
    )
    if isinstance(system.decision, BalancedDecision):
        yield "Its label favours the rarer classes, so it is not always the one with the largest probability."
    if (label := system.decision.label) is not None:
        threshold = system.decision.threshold
        yield f"It answers {inert(task['labels'][label])} at a probability of {threshold:.3f} or more."
    elif (point := task["operating_point"]) and point["label"] is not None:
        yield f"Dev can't support the target for {inert(point['label'])}, so {instead(point)}."
    if system.novelty:
        yield "`unfamiliar` marks a post that is unlike its training posts, as another topic or language is."
    if system.rules:
        yield "`rule` names the rule that overruled the vote or asked for a review, if one did."
    if system.reviews:
        yield "`review` marks the posts that a person should decide. Let a post pass only if it is false."
    if system.name == task["chosen"]:
        routed = operating_point(point) if (point := task["operating_point"]) else ""
        yield from map(inert, filter(None, [routed, reviewed(task), unfamiliar(task), mentions(task)]))

    yield "## Scores"
    rows = [f"| Split | Rows | {metric.replace('_', ' ').title()} | {task['level']:.0%} interval |"]
    rows.append("| --- | --- | --- | --- |")
    for split in task["scored"]:
        if scores := entry[split]:
            low, high = scores["interval"]
            rows.append(f"| {split} | {scores['rows']:,} | {scores[metric]:.2%} | {low:.1%} to {high:.1%} |")
    yield "\n".join(rows)
    if entry["at_point"]:
        yield "These are the scores at its operating point."
    remarks = [remark(task, system.name) for remark in (small_classes, against_linear)]
    yield from map(inert, filter(None, [*qualifications(task, system.name), *remarks]))
    caveats = {
        "The dev score is optimistic, as dev also steered a search or early stopping.": entry["optimistic"],
        "It is transductive: its class shares were estimated on unlabelled test text.": entry["transductive"],
        "Test was not scored, so no score is independent of the study's choices.": not entry["test"],
    }
    yield from (caveat for caveat, holds in caveats.items() if holds)

    yield "## Data"
    warnings = [f"Warning: {warning}" for warning in task["warnings"]]
    table = findings.columns(task) and f"The table's columns were used as follows. {findings.columns(task)}"
    facts = [*warnings, f"Train has {task['rows']['train']:,} rows.", table, *task["notes"]]
    yield "\n".join(f"- {inert(fact)}" for fact in facts if fact)
    yield "## Limits"
    yield "\n".join([*(f"- {limit}" for limit in _own_limits(task, system)), LIMITS])


def _own_limits(task: TaskResults, system: System) -> Iterator[str]:
    blocks = bags_of(task)
    names = [
        name
        for used in system.members
        if used in blocks
        for name in blocks[used]["settings"].get("families", [used])
    ]
    settings = [blocks[name]["settings"] for name in names or task["families"]]
    if not any("max_length" in each for each in settings):
        yield "It counts words and pieces of words, so it misses new wording, negation and irony."
    elif not task["passages"]:
        yield "It reads only the start of a long post."
    if task["passages"]:
        yield inert(task["passages"])
    if any("encoder" in each for each in settings):
        yield "The encoder's licence applies, and its pretraining has biases of its own."


def serving_section(task: TaskResults, name: str, model: Exported) -> str:
    """Write the card's last section, which alone differs from run to run, as it holds timings."""
    assert has_choice(task), "a task with a system has a choice"
    paragraphs = [what_it_takes(model, "It"), " ".join(about_form(model)), small_model(task, name)]
    return "\n\n".join(["\n## Serving", *map(inert, filter(None, paragraphs))]) + "\n"


def inert(words: str) -> str:
    """Escape a user's text, so that it can't turn into links, images or HTML."""
    return re.sub(r"[\\`*_\[\]<>|#&~]", r"\\\g<0>", printable(" ".join(words.split())))

"""The few lines that end a run: the verdict, the cost, the champion, and any warning."""

import shlex

from study.analysis.results import ChosenResults, Promotion, TaskResults, has_choice
from study.core.metrics import METRIC_TITLES
from study.data.names import pluralize
from study.report.sections.answer import verdict
from study.report.sections.operating import last_outcome, share
from study.report.sections.served import cheap_score, headline_score, scored_posts, served
from study.report.sections.shipping import exported, megabytes, milliseconds
from study.report.sections.warnings import warnings
from study.spec.model import Export


def closing_lines(task: TaskResults) -> list[str]:
    """Return at most four lines. The caller adds the fifth, on where things are."""
    lines = [verdict(task)]
    if has_choice(task):
        promotion = task.get("promotion")
        lines = [f"{verdict(task)} {_score(task)}", cost_line(task), promoted(promotion) if promotion else ""]
    return [" ".join(line.split()) for line in [*lines, _warning(task)] if line]


def _score(task: ChosenResults) -> str:
    chosen, cheap = task["chosen"], cheap_score(task, task["chosen"])
    subject = "At its operating point it" if served(task, chosen)["at_point"] else "It"
    result, rival = headline_score(task, chosen), f", and tf-idf {cheap.figure}" if cheap else ""
    return (
        f"{subject} scores {result.figure} {METRIC_TITLES[task['metric']]} ({result.bounds}) on "
        f"{scored_posts(task, chosen)}{rival}."
    )


def cost_line(task: TaskResults) -> str:
    parts = []
    if model := exported(task):
        parts.append(f"{megabytes(model['bytes'])} on disk")
        if running := model["running"]:
            parts += [f"{megabytes(running['memory'])} of memory", f"{milliseconds(running['ms'])} a post"]
    if point := task["operating_point"]:
        split, outcome = last_outcome(point)
        parts += (
            [f"{share(outcome['automatic'])} of {split} decided automatically"]
            if "automatic" in outcome
            else []
        )
    return f"Cost: {', '.join(parts)}." if parts else ""


def promoted(promotion: Promotion) -> str:
    """Say how the version fared against the alias's holder, and how to overrule a refusal."""
    version, alias, holder = promotion["version"], promotion["alias"], promotion["holder"]
    if promotion["given"] == alias:
        parts = [
            f"Version {version} replaces version {holder} as {alias}." if holder else "",
            promotion["reason"],
        ]
    else:
        words = ["study", "promote", f"{promotion['model']}/{version}"]
        words += [f"--alias={alias}"] if alias != Export().alias else []
        state = f"Version {holder} stays {alias}." if holder else f"No version is {alias}."
        parts = [state, promotion["reason"], f"To overrule that: {shlex.join(words)}"]
    return " ".join(filter(None, parts))


def registered(promotion: Promotion) -> str:
    return f"Model: {promotion['model']}@{promotion['given']} (version {promotion['version']})"


def _warning(task: TaskResults) -> str:
    if not (found := warnings(task)):
        return ""
    more = f" The report has {pluralize(len(found) - 1, 'more warning')}." if found[1:] else ""
    return f"Warning: {found[0]}{more}"

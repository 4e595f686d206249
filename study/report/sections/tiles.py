"""The figures of the report's first screen: score, cost, automatic share, and old against new."""

from typing import NamedTuple

from study.analysis.results import ChosenResults, Exported, Rate, SplitName, TaskResults, has_choice
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import in_points, is_clear
from study.report.sections.findings import duration
from study.report.sections.operating import last_outcome, percent
from study.report.sections.routes import usual_option
from study.report.sections.served import (
    cheap_score,
    headline,
    headline_score,
    scored_posts,
    served,
    served_on,
)
from study.report.sections.shipping import exported, megabytes, milliseconds


class Tile(NamedTuple):
    title: str
    figure: str
    notes: list[str]


def tiles(task: TaskResults) -> list[Tile]:
    if not has_choice(task):
        return []
    return [tile for make in (score, cost, automatic, old_and_new) if (tile := make(task))]


def score(task: ChosenResults) -> Tile:
    chosen, split = task["chosen"], headline(task, task["chosen"])[0]
    result, system = headline_score(task, chosen), served(task, chosen)
    notes = [f"{task['level']:.0%} interval: {result.bounds}", scored_posts(task, chosen)]
    notes += ["At its operating point"] * system["at_point"] + ["Before the refit"] * (not system[split])
    notes += ["Dev guided the choice, so expect less"] * (split == "dev")
    if cheap := cheap_score(task, chosen):
        notes.append(f"A cheap tf-idf model: {cheap.figure}")
    return Tile(f"Score ({METRIC_TITLES[task['metric']]})", result.figure, notes)


def cost(task: ChosenResults) -> Tile | None:
    """Give the cost of serving, or else that of training, if either was measured."""
    if model := exported(task):
        return Tile("Cost to serve", megabytes(model["bytes"]), ["On disk", *_running(model)])
    members = [member for family in task["families"].values() for member in family["members"]]
    timed = [seconds for member in members if (seconds := member["train_seconds"]) is not None]
    if len(timed) < len(members):
        return None
    return Tile("Cost to train", duration(sum(timed)), [f"For the study's {pluralize(len(timed), 'member')}"])


def _running(model: Exported) -> list[str]:
    if not (running := model["running"]):
        return []
    return [
        f"{megabytes(running['memory'])} of memory",
        f"{milliseconds(running['ms'])} for a median post",
        f"{milliseconds(running['slow_ms'])} at the 95th percentile",
    ]


def automatic(task: ChosenResults) -> Tile | None:
    """Give the share that is decided without a person, or that would be if an error were promised."""
    if point := task["operating_point"]:
        split, outcome = last_outcome(point)
        if "automatic" in outcome:
            notes = _counts(task, split, outcome["automatic"], outcome["error"])
            if (missed := outcome["missed"]) and (label := point["watched"]):
                notes.append(f"{missed['hits']:,} of {missed['rows']:,} “{label[:40]}” posts slip through")
            return Tile("Automatic", f"{Points(outcome['automatic']['value'])}%", notes)
    if not task["routes"]:
        return None
    title = "Could be automatic"
    if not (option := usual_option(task["routes"])):
        highest = percent(task["routes"]["options"][-1]["error"])
        return Tile(title, "None", [f"Dev can't promise an error as low as {highest}"])
    split = "test" if "test" in option else "dev"
    if not (share := option[split]["automatic"]):
        return None
    notes = _counts(task, split, share, option[split]["error"])
    return Tile(
        title, f"{Points(share['value'])}%", [*notes, f"If set to at most {percent(option['error'])} wrong"]
    )


def _counts(task: ChosenResults, split: SplitName, share: Rate, error: Rate | None) -> list[str]:
    sampled = "sampled " * (share["rows"] < served_on(task, task["chosen"], split)["rows"])
    wrong = [f"{error['hits']:,} of those wrong ({Points(error['value'])}%)"] if error else []
    return [f"{share['hits']:,} of {pluralize(share['rows'], f'{sampled}{split} post')}", *wrong]


def old_and_new(task: ChosenResults) -> Tile | None:
    if not (promotion := task.get("promotion")) or not promotion["holder"]:
        return None
    version, alias = promotion["version"], promotion["alias"]
    is_promoted = promotion["given"] == alias
    outcome = (
        f"Version {version} is now {alias}" if is_promoted else f"Version {promotion['holder']} stays {alias}"
    )
    if not (scores := promotion["scores"]):
        return Tile("Old against new", "Replaced" if is_promoted else "Not replaced", [outcome])
    gap = in_points(scores["difference"]) + ("" if is_clear(scores["difference"]) else ", within noise")
    notes = [gap, f"On {pluralize(scores['rows'], 'dev post')} new to both", outcome]
    return Tile("Old against new", f"{Points(scores['old'])} → {Points(scores['new'])}", notes)

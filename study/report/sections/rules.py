"""The posts that must pass, and what the task's rules changed."""

from study.analysis.results import MustPass, TaskResults
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import Rows, Table
from study.report.sections.shipping import exported


def must_pass(task: TaskResults) -> MustPass | None:
    return model.get("must_pass") if (model := exported(task)) else None


def failures(found: MustPass | None) -> str:
    if not found or not found["failed"]:
        return ""
    return (
        f"It fails {len(found['failed']):,} of the {pluralize(found['rows'], 'post')} that must pass, the "
        f"first at {found['failed'][0]['id']}. Label more posts like those, or name them in `rules`."
    )


def changes(task: TaskResults) -> str:
    if not (by_split := task["rules"]):
        return ""
    split = task["scored"][-1]
    found, counts = by_split[split], by_split[split]["all"]
    if not counts["matched"]:
        return f"No rule matches any of the {found['rows']:,} {split} posts."
    return (
        f"The rules match {counts['matched']:,} of the {found['rows']:,} {split} posts. They correct "
        f"{counts['corrected']:,}, spoil {counts['spoilt']:,} and send {counts['reviewed']:,} to review. "
        f"The {METRIC_TITLES[task['metric']]} is {Points(found['score'])} with them, and "
        f"{Points(found['without'])} without."
    )


def harm(task: TaskResults) -> str:
    """Return a warning if the rules spoil more of dev's answers than they correct."""
    counts = task["rules"] and task["rules"]["dev"]["all"]
    if not counts or counts["spoilt"] <= counts["corrected"]:
        return ""
    spoilt = pluralize(counts["spoilt"], "answer")
    return f"The rules spoil {spoilt} on dev, and correct {counts['corrected']:,}."


def rules(task: TaskResults) -> Table:
    rows: Rows = [
        [rule, split, counts["matched"], counts["corrected"], counts["spoilt"], counts["reviewed"]]
        for split, found in (task["rules"] or {}).items()
        for rule, counts in found["by_rule"].items()
    ]
    header = ["Rule", "Split", "Posts matched", "Corrected", "Spoilt", "Sent to review"]
    return Table("The rules that fired most", header, rows)

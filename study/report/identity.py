"""How a system treats harmless sentences that name a group, in words and in a table."""

from study.analysis.results import TaskResults
from study.data.names import listed
from study.report.cells import Json, Rows, Table, estimate
from study.report.operating import percent, share


def mentions(task: TaskResults) -> str:
    if not (found := task.get("identity")):
        return ""
    if found["reversed"]:
        return (
            f"It answers “{found['harmless']}” to hostile sentences on a group more often than to harmless "
            "ones, so it was not mended. If that is not the harmless class, name the right one in "
            "passages.harmless."
        )
    groups = found["groups"]
    worst = max(groups, key=lambda group: groups[group]["flagged"]["value"])
    failing = [group for group, each in groups.items() if each["flagged"]["value"] > found["failing"]]
    most = f"the worst group is {worst}, with {share(groups[worst]['flagged'])}"
    if failing:
        finding = (
            f"It flags over {percent(found['failing'])} of the harmless sentences that name "
            f"{listed(failing)}, and {most}."
        )
    else:
        finding = f"It flags few harmless sentences that name a group: {most}."
    return " ".join(filter(None, [finding, _mending(task, found, bool(failing))]))


def _mending(task: TaskResults, found: Json, fails: bool) -> str:
    if found["mended"]:
        before = max((each["before"] for each in found["groups"].values()), key=lambda rate: rate["value"])
        hostile = found["hostile"]
        return (
            f"That is after a discount for such sentences, without which the worst group had "
            f"{share(before)}. It flags {share(hostile['flagged'])} of hostile ones, against "
            f"{share(hostile['before'])} without it."
        )
    if not fails:
        return ""
    if not task["analysis"]["mend_identity"]:
        return "Mending is turned off."
    if not found["mendable"]:
        return "It takes an encoder to mend that, and this system has none."
    return "It was not mended, as that would cost score on dev or only the operating point flags them."


def identity(task: TaskResults) -> Table:
    found = task.get("identity") or {"groups": {}}
    rows: Rows = [
        [
            *(group, each["flagged"]["rows"], each["flagged"]["hits"], estimate(each["flagged"])),
            estimate(each["before"]) if found["mended"] else None,
        ]
        for group, each in found["groups"].items()
    ]
    header = ["Group", "Sentences", "Flagged", "Flagged (%)", "Without the discount (%)"]
    return Table("Harmless sentences that name a group", header, rows)

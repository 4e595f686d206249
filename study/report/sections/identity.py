"""How a system treats harmless sentences that name a group, in words and in a table."""

from study.analysis.results import Identity, TaskResults
from study.data.names import join_names
from study.report.cells import Rows, Table, estimate
from study.report.sections.operating import percent, share


def mentions(task: TaskResults) -> str:
    if not (found := task["identity"]):
        return ""
    if found["reversed"]:
        return (
            f"It answers “{found['harmless']}” to hostile sentences on a group more often than to harmless "
            "ones. If that is not the harmless class, name the right one in passages.harmless."
        )
    groups = found["groups"]
    worst = max(groups, key=lambda group: groups[group]["flagged"]["value"])
    failing = [group for group, each in groups.items() if each["flagged"]["value"] > found["failing"]]
    most = f"the worst group is {worst}, with {share(groups[worst]['flagged'])}"
    if failing:
        finding = (
            f"It flags over {percent(found['failing'])} of the harmless sentences that name "
            f"{join_names(failing)}, and {most}."
        )
    else:
        finding = f"It flags few harmless sentences that name a group: {most}."
    return " ".join(filter(None, [finding, _training(found, failing)]))


def _training(found: Identity, failing: list[str]) -> str:
    if not (taught := found["taught"]):
        return "Its members have trained on no such sentences." if failing else ""
    about = "" if len(taught) == len(found["groups"]) else f" about {join_names(taught)}"
    return f"Its members have trained on other such sentences{about}."


def identity(task: TaskResults) -> Table:
    groups = task["identity"]["groups"] if task["identity"] else {}
    rows: Rows = [
        [group, each["flagged"]["rows"], each["flagged"]["hits"], estimate(each["flagged"])]
        for group, each in groups.items()
    ]
    header = ["Group", "Sentences", "Flagged", "Flagged (%)"]
    return Table("Harmless sentences that name a group", header, rows)

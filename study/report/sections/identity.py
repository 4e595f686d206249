"""How a system treats harmless sentences that name a group, in words and in a table."""

from collections.abc import Iterator

from study.analysis.results import Identity, TaskResults
from study.data.names import join_names
from study.report.cells import Rows, Table, estimate
from study.report.sections.operating import percent, share

MOST_MISSED = 0.5  # of the hostile sentences, for flagging few harmless ones to be good news


def mentions(task: TaskResults) -> str:
    if not (found := task["identity"]):
        return ""
    if found["reversed"]:
        return _reversed(found)
    groups, missed = found["groups"], found.get("missed")
    worst = max(groups, key=lambda group: groups[group]["flagged"]["value"])
    most = f"{share(groups[worst]['flagged'])} for {worst}"
    few = f"few harmless sentences that name a group, at most {most}"
    few = few if groups[worst]["flagged"]["hits"] else "no harmless sentence that names a group"
    if _failing(found):
        sentences = [f"Yes. {_biased(found)} The most is {most}.", _misses(found)]
    elif missed and missed["value"] > MOST_MISSED:
        sentences = [_misses(found), f"So it means little that it flags {few}."]
    else:
        sentences = [f"It flags {few}.", _misses(found)]
    return " ".join(filter(None, [*sentences, _training(found)]))


def faults(found: Identity) -> Iterator[str]:
    """Yield the findings that call for a warning. A miss does only if the task has a class for hostility."""
    if found["reversed"]:
        yield _reversed(found)
        return
    if _failing(found):
        yield _biased(found)
    if found["taught"] and "missed" in found and found["missed"]["value"] > MOST_MISSED:
        yield _misses(found)


def _reversed(found: Identity) -> str:
    return (
        f"It answers “{found['harmless']}” to hostile sentences on a group more often than to harmless "
        "ones. If that is not the harmless class, name the right one in passages.harmless."
    )


def _failing(found: Identity) -> list[str]:
    return [group for group, each in found["groups"].items() if each["flagged"]["value"] > found["failing"]]


def _biased(found: Identity) -> str:
    groups = join_names(_failing(found))
    return f"It flags over {percent(found['failing'])} of the harmless sentences that name {groups}."


def _misses(found: Identity) -> str:
    if not (missed := found.get("missed")):
        return ""
    return f"It misses {share(missed)} of the hostile sentences{_about(found) or ' about a group'}."


def _about(found: Identity) -> str:
    return f" about {join_names(found['taught'])}" if 0 < len(found["taught"]) < len(found["groups"]) else ""


def _training(found: Identity) -> str:
    if not found["taught"]:
        return "Its members have trained on no such sentences." if _failing(found) else ""
    return f"Its members have trained on other such sentences{_about(found)}."


def identity(task: TaskResults) -> Table:
    groups = task["identity"]["groups"] if task["identity"] else {}
    rows: Rows = [
        [group, each["flagged"]["rows"], each["flagged"]["hits"], estimate(each["flagged"])]
        for group, each in groups.items()
    ]
    header = ["Group", "Sentences", "Flagged", "Flagged (%)"]
    return Table("Harmless sentences that name a group", header, rows)

"""How much a system can decide alone, in words and in a table."""

from study.analysis.results import Rates, RouteOption, Routes, SplitName, TaskResults
from study.report.cells import Cell, Rows, Table, estimate
from study.report.sections.operating import percent, share

USUAL_ERROR = 0.05


def usual_option(found: Routes) -> RouteOption | None:
    """Return the option with the usual error, or else the lowest above it that dev supports."""
    options = (each for each in found["options"] if each["error"] >= USUAL_ERROR)
    return next((each for each in options if (kept := each["dev"]["automatic"]) and kept["hits"]), None)


def reviewed(task: TaskResults) -> str:
    """Say how many posts go to review, unless an operating point's own sentence does."""
    if not (shares := task["review"]) or task["operating_point"]:
        return ""
    split: SplitName = "test" if "test" in shares else "dev"
    if not (found := shares[split])["reviewed"] or not found["flagged_passage"]:
        return ""
    return (
        f"With no operating point, it sends {share(found['reviewed'])} of the {split} posts to review. "
        f"That includes the {found['flagged_passage']['hits']:,} that pass as a whole but have a passage "
        "that is flagged alone."
    )


def unfamiliar(task: TaskResults) -> str:
    if not (shares := task["unfamiliar"]):
        return ""
    found = " and ".join(f"{share(each)} of {split}" for split, each in shares.items())
    return f"It marks the posts that are least like its training posts as unfamiliar, which are {found}."


def routes(task: TaskResults) -> Table:
    def cells(outcome: Rates, name: str) -> list[Cell]:
        rate = outcome.get(name)
        return [rate["hits"] if rate else None, estimate(rate)]

    rows: Rows = [
        [
            *(percent(option["error"]), *cells(option["dev"], "automatic")),
            *(*cells(option.get("test", {}), "automatic"), *cells(option.get("test", {}), "error")),
        ]
        for option in (task["routes"]["options"] if task["routes"] else ())
    ]
    on_test = ["Automatic on test", "On test (%)", "Wrong", "Wrong (%)"]
    header = ["Error", "Automatic on dev", "On dev (%)", *on_test]
    return Table("The errors that an operating point could promise", header, rows)

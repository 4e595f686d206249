"""How much a system can decide alone, in words and in a table."""

from study.analysis.results import TaskResults
from study.report.cells import Cell, Json, Rows, Table, dig, estimate
from study.report.operating import percent, share

USUAL_ERROR = 0.05


def decides_alone(task: TaskResults) -> str:
    """At the usual error, or else at the lowest above it that dev can promise."""
    options = [each for each in dig(task, "routes", "options") or () if each["error"] >= USUAL_ERROR]
    if not options:
        return ""
    if not (option := next((each for each in options if each["dev"]["automatic"]["hits"]), None)):
        return f"Dev can't promise an error as low as {percent(options[-1]['error'])} for any share of posts."
    sentence = (
        f"With at most {percent(option['error'])} of its own answers wrong, it could decide "
        f"{share(option['dev']['automatic'])} of dev's posts alone, and send the rest to a person."
    )
    if error := dig(option, "test", "error"):
        sentence += (
            f" On test, that is {share(option['test']['automatic'])}, and {share(error)} of them are wrong."
        )
    return sentence


def reviewed(task: TaskResults) -> str:
    """Say how many posts go to review, unless an operating point's own sentence does."""
    if not (shares := task.get("review")) or task["operating_point"]:
        return ""
    split = "test" if "test" in shares else "dev"
    if not (found := shares[split])["reviewed"]:
        return ""
    return (
        f"With no operating point, it sends {share(found['reviewed'])} of the {split} posts to review. "
        f"That includes the {found['flagged_passage']['hits']:,} that pass as a whole but have a passage "
        "that is flagged alone."
    )


def unfamiliar(task: TaskResults) -> str:
    if not (shares := task.get("unfamiliar")):
        return ""
    found = " and ".join(f"{share(each)} of {split}" for split, each in shares.items())
    return f"It marks the posts that are least like its training posts as unfamiliar, which are {found}."


def routes(task: TaskResults) -> Table:
    def cells(outcome: Json | None) -> list[Cell]:
        automatic, error = dig(outcome, "automatic"), dig(outcome, "error")
        return [dig(automatic, "hits"), estimate(automatic), dig(error, "hits"), estimate(error)]

    rows: Rows = [
        [percent(option["error"]), *cells(option["dev"])[:2], *cells(option.get("test"))]
        for option in dig(task, "routes", "options") or ()
    ]
    header = [
        "Error",
        "Automatic on dev",
        "On dev (%)",
        "Automatic on test",
        "On test (%)",
        "Wrong",
        "Wrong (%)",
    ]
    return Table("The errors that an operating point could promise", header, rows)

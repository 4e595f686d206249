"""What `check` and the report say about annotators' votes."""

from collections.abc import Iterator

from study.analysis.results import TaskResults
from study.core.metrics import METRIC_TITLES, Metric
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import Json, Rows, Table, estimate

KINDS = {"unanimous": "Unanimous", "contested": "Contested", "single": "With one vote"}
MOST_ANNOTATORS = 20


def sentences(agreement: Json | None, metric: Metric) -> Iterator[str]:
    if not agreement:
        return
    cast = f"{agreement['votes']:,} votes" if agreement["votes"] else "shares of votes"
    yield (
        f"There are {cast} on {pluralize(agreement['posts'], 'post')}. "
        f"Of those posts, {agreement['contested']:,} are contested, and {agreement['ties']:,} of these tie."
    )
    if alpha := agreement["alpha"]:
        low, high = alpha["interval"]
        yield (
            f"Krippendorff's alpha is {alpha['value']:.2f} ({low:.2f} to {high:.2f}), where 0 is chance and "
            "1 is full agreement."
        )
    elif agreement["votes"]:
        yield "Too few posts have two votes or more to measure agreement."
    else:
        yield "Shares don't say how many people voted, so their agreement can't be measured."
    if (ceiling := agreement["ceiling"]) and metric in ceiling:
        yield (
            f"One annotator scores {estimate(ceiling[metric])} {METRIC_TITLES[metric]} against the "
            f"majority of the others, and sides with it in {ceiling['hits']:,} of "
            f"{pluralize(ceiling['votes'], 'vote')}. That is about the most to hope for from a model."
        )
    if len(agreement["annotators"]) > 2:  # of two, each departs from the other alike
        yield _departing(agreement["annotators"][0], ceiling)


def _departing(annotator: Json, ceiling: Json) -> str:
    own = annotator["agrees"]
    rest = (ceiling["hits"] - own["hits"]) / (ceiling["votes"] - own["rows"])
    if own["interval"][1] >= rest:
        return "No annotator departs from the rest beyond noise."
    return (
        f"{annotator['name']:.60} departs most, siding with the others in {own['hits']:,} of "
        f"{pluralize(own['rows'], 'vote')} ({Points(own['value'])}%), where the rest do in {Points(rest)}%."
    )


def verdict(task: TaskResults) -> str:
    """Compare the accuracy on unanimous and contested posts, on test if that has both."""
    for split, kinds in reversed(list(task["votes"]["scores"].items() if task["votes"] else ())):
        if "unanimous" in kinds and "contested" in kinds:
            one, other = kinds["unanimous"]["accuracy"], kinds["contested"]["accuracy"]
            return (
                f"On {split}, the model is right on {one['hits']:,} of "
                f"{pluralize(one['rows'], 'unanimous post')} ({Points(one['value'])}%), and on "
                f"{other['hits']:,} of {pluralize(other['rows'], 'contested one')} "
                f"({Points(other['value'])}%)."
            )
    return ""


def votes(task: TaskResults) -> Table:
    rows: Rows = [
        [KINDS[kind], split, found["accuracy"]["rows"], estimate(found["accuracy"]), estimate(found["score"])]
        for split, kinds in (task["votes"]["scores"] if task["votes"] else {}).items()
        for kind, found in kinds.items()
    ]
    header = ["Posts", "Split", "Rows", "Accuracy", METRIC_TITLES[task["metric"]]]
    return Table("The model's scores, by how far the annotators agreed", header, rows)


def annotators(task: TaskResults) -> Table:
    agreement = task["votes"]["agreement"] if task["votes"] else None
    rows: Rows = [
        [each["name"], each["votes"], each["agrees"]["rows"], estimate(each["agrees"])]
        for each in (agreement["annotators"][:MOST_ANNOTATORS] if agreement else ())
    ]
    header = ["Annotator", "Votes", "Where the others have a majority", "Sides with it"]
    return Table("The annotators who depart most from the others", header, rows)

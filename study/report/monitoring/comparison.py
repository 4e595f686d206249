"""A model beside another system, in words and tables."""

from collections.abc import Sequence

from study.analysis.results import Rate
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import Json, Rows, Table, estimate
from study.report.sections.operating import share

TITLES = METRIC_TITLES | {"accuracy": "accuracy"}


def gap(interval: Sequence[float]) -> str:
    """Word the interval of a paired difference, as in "from 0.4 points behind to 2.2 ahead"."""
    low, high = interval
    near, far = (Points(end).figure for end in sorted(map(abs, interval)))
    if low > 0 or high < 0:
        side = "ahead" if low > 0 else "behind"
        return f"{'up' if near == '0.0' else near} to {far} points {side}"
    behind, ahead = Points(-low).figure, Points(high).figure
    if far == "0.0":
        return "level"
    if near == "0.0":
        return f"level, or up to {far} points {'behind' if ahead == '0.0' else 'ahead'}"
    return f"between {behind} points behind and {ahead} ahead"


def sentences(results: Json) -> list[str]:
    """Say which is better, how they compare at one false-positive rate, and what each sends to review."""
    other = results["against"]
    name, interval = f"the other {other['kind']}", other["difference"]["macro_f1"]["interval"]
    ours, theirs = (Points(other[key]["macro_f1"]["value"]) for key in ("this_scores", "scores"))
    finding = "beats" if interval[0] > 0 else "is worse than" if interval[1] < 0 else None
    verdict = f"It {finding} {name}" if finding else f"Neither it nor {name} is clearly better"
    scope = "" if is_whole(results) else f" {_scope(results)}"
    found = [
        f"{verdict}{scope}: {ours} macro F1 against {theirs}. Allowing for chance, it is {gap(interval)}."
        if other["differing"]
        else f"It gives the same answers as {name}{scope}."
    ]
    if flagging := other["flagging"]:
        matched, theirs_found = flagging["matched"], flagging["other"]
        found.append(
            f"At that {other['kind']}'s false-positive rate of {share(theirs_found['false_positive_rate'])}, "
            f"it would catch {share(matched['recall'])} of the posts that are “{other['positive']}”, and the "
            f"other catches {share(theirs_found['recall'])}. Allowing for chance, it is "
            f"{gap(matched['difference']['interval'])}."
        )
    if other["kind"] == "model" and (results["routing"] or other["routing"]):
        ours_sent, theirs_sent = (_for_review(each["routing"], results["rows"]) for each in (results, other))
        found.append(f"It sends {share(ours_sent)} of the posts to review, and {name} {share(theirs_sent)}.")
    return found


def is_whole(results: Json) -> bool:
    """Return whether the comparison has the evaluation's rows and classes, and so its scores."""
    return all(results["against"][key] == results[key] for key in ("rows", "labels"))


def tables(results: Json) -> dict[str, Table]:
    other = results["against"]
    rows: Rows = [
        [
            title,
            *(estimate(other[side][name]) for side in ("this_scores", "scores")),
            estimate(other["difference"].get(name), signed=True),
        ]
        for name, title in TITLES.items()
        if name in other["scores"]
    ]
    flagging = other["flagging"]
    if areas := flagging and flagging["roc_auc"]:
        cells = [
            estimate(areas["this"]),
            estimate(areas["other"]),
            estimate(areas["difference"], signed=True),
        ]
        rows.append([f"ROC AUC of {other['positive']}", *cells])
    if other["kind"] == "model" and (results["routing"] or other["routing"]):
        routings = [each["routing"] for each in (results, other)]
        rows += [
            ["sent to review", *(estimate(_for_review(each, results["rows"])) for each in routings), None],
            [
                "error of the automatic answers",
                *(estimate(each and each["error"]) for each in routings),
                None,
            ],
        ]
    caption = "Scores" if is_whole(results) else f"Both systems {_scope(results)}"
    header = ["Measure", "This model", "The other", "Difference"]
    found = {"scores" if is_whole(results) else "against": Table(caption, header, rows)}
    if flagging:
        titles = {"this": "This model", "other": "The other", "matched": "This model, at the other's rate"}
        rows = [
            [
                title,
                *(
                    cell
                    for rate in ("recall", "false_positive_rate")
                    for cell in (flagging[side][rate]["hits"], estimate(flagging[side][rate]))
                ),
            ]
            for side, title in titles.items()
        ]
        header = ["System", "Caught", "Recall", "False positives", "False-positive rate"]
        found["flagging"] = Table(f"Finding the posts that are {other['positive']}", header, rows)
    return found


def _scope(results: Json) -> str:
    other = results["against"]
    task = f"at telling “{other['positive']}” from the rest" if other["labels"] != results["labels"] else ""
    rows = (
        f"on the {pluralize(other['rows'], 'post')} that both answered"
        if other["rows"] < results["rows"]
        else ""
    )
    return " ".join(filter(None, [task, rows]))


def _for_review(routing: Json | None, rows: int) -> Rate:
    """Return the share of posts for review. A model without a rule for that sends none."""
    if not routing:
        return {"value": 0.0, "interval": [0.0, 0.0], "hits": 0, "rows": rows}
    automatic = routing["automatic"]
    return {
        "value": 1 - automatic["value"],
        "interval": [1 - end for end in reversed(automatic["interval"])],
        "hits": rows - automatic["hits"],
        "rows": rows,
    }

"""An audit of the automatic answers, in words and tables."""

from study.analysis.results import Rate
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import Json, Rows, Table, estimate
from study.report.sections.operating import percent, share

VERDICTS = {  # the worst news first
    "broken": "The promise of {} is broken.",
    "too_few": "There are too few rows to tell whether the promise of {} holds.",
    "holds": "The promise of {} holds.",
    "unchecked": "The promise of {} can't be checked from automatic answers alone, as posts that went to "
    "review count towards it. Evaluate a sample of all the posts for that.",
}


def sentences(results: Json) -> list[str]:
    """Say whether each promise holds, and then what else the sample shows of the automatic answers."""
    audit, rows = results["audit"], results["rows"]
    promises = sorted(audit["promises"] or (), key=lambda each: list(VERDICTS).index(each["status"]))
    found = [_promise(each, rows) for each in promises]
    if not promises:
        lack = "doesn't record its promise" if audit["promises"] is None else "makes no promise"
        found.append(f"The model {lack}, so there is none to check.")
    if not any(each["measure"] == "error" for each in promises):
        found.append(_measured("error", None, audit["error"]))
    low, high = (round(end * audit["drawn_from"]) for end in audit["missed"]["interval"])
    return [
        *found,
        f"The sample is {rows:,} of {pluralize(audit['drawn_from'], 'automatic answer')}. In it, "
        f"{pluralize(audit['missed']['hits'], 'post')} of “{results['positive']}” passed without that label, "
        f"which suggests {low:,} to {high:,} in all.",
    ]


def tables(results: Json) -> dict[str, Table]:
    rows: Rows = [
        [label, rate["rows"], rate["hits"], estimate(rate)]
        for label, entry in zip(results["labels"], results["classes"], strict=True)
        if (rate := entry["precision"])
    ]
    return {
        "answers": Table("The automatic answers by label", ["Answer", "Posts", "Right", "Precision"], rows)
    }


def _promise(promise: Json, rows: int) -> str:
    measure, label, rate = promise["measure"], promise["label"], promise["rate"]
    target = percent(promise["target"])
    aim = f"at most {target} errors" if measure == "error" else f"{target} {measure} on “{label}”"
    found = [VERDICTS[promise["status"]].format(aim), _measured(measure, label, rate) if rate else ""]
    if promise["status"] == "too_few":
        found.append(_advice(promise["rows_needed"], rate, rows))
    return " ".join(filter(None, found))


def _measured(measure: str, label: str | None, rate: Rate) -> str:
    facts = {
        "error": "Of the automatic answers, {} are wrong",
        "precision": "Of the automatic answers that say “{1}”, {0} are right",
        "recall": "Of the posts that are “{1}”, {0} got that label",
    }
    bounds = Points(rate["value"], rate["interval"]).bounds
    return f"{facts[measure].format(share(rate), label)}, and the true share may be {bounds}%."


def _advice(needed: int | None, rate: Json | None, rows: int) -> str:
    if not rate:
        return "No row of the sample counts towards it."
    if needed is None:
        return "That is so near the target that more rows are unlikely to settle it."
    total = max(needed * rows // rate["rows"], rows + 1)
    step = 10 ** max(len(str(total)) - 2, 0)
    return f"At that share, a sample of about {-(-total // step) * step:,} would tell."

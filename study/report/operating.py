"""What an operating point promises and how it held, in plain words."""

from study.core.points import Points
from study.data.names import counted
from study.report.cells import Json

# By whether test bears the target out: in a word, and leading a sentence.
VERDICTS = {
    True: ("Yes.", "On test it held"),
    False: ("No.", "On test it did not hold"),
    None: ("The test posts can't tell.", "Test neither confirms nor refutes it"),
}


def holds(point: Json) -> str:
    if point["label"] is None:
        return "It has no target to hold."
    if point["problem"]:
        return ""
    return _verdict(point)[0] if point["reached"] else "No."


def operating_point(point: Json) -> str:
    return " ".join(filter(None, [point["problem"] or _target(point), _review(point)]))


def _measure(point: Json) -> str:
    return "precision" if point["precision"] else "recall"


def _verdict(point: Json) -> tuple[str, str]:
    low, high = point["test"][_measure(point)]["interval"] if point["test"] else (0, 1)
    target = point[_measure(point)]
    return VERDICTS[None if low < target <= high else low >= target]


def _target(point: Json) -> str:
    if point["label"] is None:
        return ""
    measure = _measure(point)
    aim = f"{Points(point[measure])}% {measure} on “{point['label']}”"
    if not point["reached"]:
        return f"Dev can't support {aim}, so the system gives its usual label. {_lack(measure, point)}"
    promise = (
        f"Dev supports {aim} if that label is given from a probability of {point['threshold']:.3f}. There, "
        f"precision is {_rate(point['dev']['precision'])} and recall {_rate(point['dev']['recall'])}."
    )
    if not point["test"]:
        return f"{promise} Test was not scored, so it is unchecked."
    if not point["test"][measure]["rows"]:
        return f"{promise} Test can't check it, as it has no post that counts towards {measure}."
    return f"{promise} {_verdict(point)[1]}: {measure} is {_rate(point['test'][measure])}."


def _lack(measure: str, point: Json) -> str:
    if (lack := point["shortfall"])["fewest"] is None:
        return "No number of rows can show 100%. Lower the target."
    posts = "flagged posts" if measure == "precision" else "posts of that class"
    least = f"Showing it takes at least {lack['fewest']:,} {posts}, with no mistake among them."
    if not lack["nearest"]:
        return f"It has no post of that class. {least}"
    if lack["more_rows"] is None:
        advice = "More dev rows alone would not close that gap: it takes a better model or a lower target."
    else:
        roughly = round(lack["more_rows"], 2 - len(str(lack["more_rows"])))
        advice = f"If that rate is real, about {roughly:,} more dev rows would show it."
    nearest = f"The nearest threshold gives {_rate(lack['nearest'])}. {advice}"
    return f"{nearest} {least}" if lack["nearest"]["rows"] < lack["fewest"] else nearest


def _rate(rate: Json) -> str:
    shown = Points(rate["value"], rate["interval"])
    return f"{shown.figure}% ({rate['hits']:,} of {rate['rows']:,}, with an interval of {shown.bounds})"


def _review(point: Json) -> str:
    if point["review_below"] is None:
        return ""
    split = "test" if point["test"] else "dev"
    counts = point[split]["counts"]
    return (
        f"The rule that sends up to {Points(point['review'])}% of dev to review, least certain first, sends "
        f"{counts['reviewed']:,} of the {counted(counts['rows'], f'{split} post')} and catches "
        f"{counts['errors_caught']:,} of the {counted(counts['errors'], 'error')} there."
    )

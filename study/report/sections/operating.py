"""What an operating point promises and how it held, in plain words."""

from collections.abc import Iterator
from typing import Literal

from study.analysis.results import AutomaticPart, PointOutcome, PointResults, Rate, Shortfall, SplitName
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import points

Measure = Literal["precision", "recall", "error"]
MEASURES: tuple[Measure, ...] = ("precision", "recall", "error")
# By whether test meets the target, and whether it does or doesn't beyond noise: the answer, and how a rate's
# sentence ends. The gravest is first.
VERDICTS = {
    (False, True): ("No.", "misses the target"),
    (False, False): ("Not on test, though that may be chance.", "misses the target, but within noise"),
    (True, False): ("Yes, so far.", "meets the target, though more posts would be needed to be sure"),
    (True, True): ("Yes.", "meets the target"),
}


def percent(fraction: float) -> str:
    """Format a target as it was typed."""
    return f"{100 * fraction:g}%"


def share(rate: Rate) -> str:
    return f"{Points(rate['value'])}% ({rate['hits']:,} of {rate['rows']:,})"


def holds(point: PointResults) -> str:
    if point["label"] is None and not point["error"]:
        return "It has no target to hold."
    if point["problem"]:
        return ""
    if point["reached"] is False or point["error_shortfall"]:
        return "No."
    verdicts = {_borne_out(point, measure) for measure in MEASURES if point[measure]}
    if None in verdicts and (False, True) not in verdicts:
        return "Test can't check it."
    return next(answer for verdict, (answer, _) in VERDICTS.items() if verdict in verdicts)


def broken_promises(point: PointResults) -> Iterator[str]:
    """Say which targets dev can't support, and which test has missed beyond noise."""
    if point["problem"]:
        yield point["problem"]
        return
    if point["label"] is not None and not point["reached"]:
        yield _unsupported_target(point)
    if point["error_shortfall"]:
        yield _unsupported_error(point)
    is_promised = {"error": not point["error_shortfall"]}
    for measure in MEASURES:
        target = point[measure]
        if (
            target
            and is_promised.get(measure, point["reached"])
            and _borne_out(point, measure) == (False, True)
        ):
            yield f"On test, it misses its target of {percent(target)} {measure}."


def operating_point(point: PointResults) -> str:
    promises = [point["problem"]] if point["problem"] else [_target(point), _band(point), _error(point)]
    return " ".join(filter(None, [*promises, _review(point), routing(point)]))


def routing(point: PointResults) -> str:
    split, outcome = last_outcome(point)
    return automatic_part(outcome, point["watched"], f"{split} posts") if "automatic" in outcome else ""


def automatic_part(outcome: AutomaticPart, label: str | None, posts: str) -> str:
    if not outcome["error"]:
        return f"All {outcome['automatic']['rows']:,} {posts} go to review."
    sentence = (
        f"It decides {share(outcome['automatic'])} of the {posts} automatically, and is wrong on "
        f"{share(outcome['error'])} of those."
    )
    if label is None or not outcome["missed"]:
        return sentence
    missed = f"{share(outcome['missed'])} pass with neither that label nor a review"
    return f"{sentence} Of the posts that are “{label}”, {missed}."


def instead(point: PointResults) -> str:
    """Say what becomes of a label whose target is out of reach."""
    return "a person decides that label" if point["band"] else "the system gives its usual label"


def last_outcome(point: PointResults) -> tuple[SplitName, PointOutcome]:
    return ("test", point["test"]) if point["test"] else ("dev", point["dev"])


def _borne_out(point: PointResults, measure: Measure) -> tuple[bool, bool] | None:
    """Return whether test meets a target and whether that is beyond noise, or None if it has no such post."""
    test, target = point["test"] or {}, point[measure]
    assert target
    found, is_ceiling = test.get(measure), measure == "error"
    if measure == "recall" and point["precision"]:  # with two thresholds, a reviewed post counts as found
        found, is_ceiling, target = test.get("missed"), True, 1 - target
    if not found or not found["rows"]:
        return None
    low, high = found["interval"]
    return found["value"] <= target if is_ceiling else found["value"] >= target, not low < target <= high


def _checked(point: PointResults, measure: Measure) -> str:
    if not point["test"]:
        return "Test was not scored, so it is unchecked."
    if not (verdict := _borne_out(point, measure)) or not (found := point["test"].get(measure)):
        return f"Test has no post that counts towards {measure}."
    return f"On test, {measure} is {_rate(found)}, which {VERDICTS[verdict][1]}."


def _aim(point: PointResults) -> tuple[Measure, str]:
    measure: Measure = "precision" if point["precision"] else "recall"
    return measure, f"{points(point[measure])}% {measure} on “{point['label']}”"


def _unsupported_target(point: PointResults) -> str:
    return f"Dev can't support {_aim(point)[1]}, so {instead(point)}."


def _unsupported_error(point: PointResults) -> str:
    assert point["error"]
    return f"Dev can't support an error of at most {percent(point['error'])}, so every post goes to review."


def _target(point: PointResults) -> str:
    if point["label"] is None:
        return ""
    measure, aim = _aim(point)
    if not point["reached"]:
        posts = "flagged posts" if measure == "precision" else "posts of that class"
        advice = f" {_shortfall(point['shortfall'], posts)}" if point["shortfall"] else ""
        return _unsupported_target(point) + advice
    return (
        f"Dev supports {aim} if that label is given from a probability of {point['threshold']:.3f}. There, "
        f"precision is {_rate(point['dev']['precision'])} and recall {_rate(point['dev']['recall'])}. "
        f"{_checked(point, measure)}"
    )


def _band(point: PointResults) -> str:
    if not point["band"]:
        return ""
    (low, high), aim = point["band"], f"{points(point['recall'])}% recall"
    if low == high:
        return f"The same threshold reaches {aim}, so no post lies between two."
    if not low:
        return f"Dev has too few posts of that class to support {aim}, so no post is let through unseen."
    verdict = f" On test, that {VERDICTS[found][1]}." if (found := _borne_out(point, "recall")) else ""
    return f"For {aim}, the posts from a probability of {low:.3f} go to review, and count as found.{verdict}"


def _error(point: PointResults) -> str:
    if not point["error"]:
        return ""
    aim = f"an error of at most {percent(point['error'])}"
    if shortfall := point["error_shortfall"]:
        advice = _shortfall(
            shortfall, "automatic answers", "At the nearest threshold, the share that is right is"
        )
        return f"{_unsupported_error(point)} {advice}"
    return (
        f"Dev supports {aim} if a post goes to review when its answer has a probability under "
        f"{point['review_below']:.3f}. {_checked(point, 'error')}"
    )


def _shortfall(shortfall: Shortfall, posts: str, lead: str = "The nearest threshold gives") -> str:
    if shortfall["fewest"] is None:
        return "No number of rows can show 100%. Lower the target."
    least = f"Showing it takes at least {shortfall['fewest']:,} {posts}, with no mistake among them."
    if not shortfall["nearest"]:
        return f"It has no post of that class. {least}"
    if shortfall["more_rows"] is None:
        advice = "More dev rows alone would not close that gap: it takes a better model or a lower target."
    else:
        roughly = round(shortfall["more_rows"], 2 - len(str(shortfall["more_rows"])))
        advice = f"If that rate is real, about {roughly:,} more dev rows would show it."
    interval = f"a {shortfall['level']:.0%} interval"
    nearest = f"{lead} {_rate(shortfall['nearest'], interval)}. {advice}"
    return f"{nearest} {least}" if shortfall["nearest"]["rows"] < shortfall["fewest"] else nearest


def _rate(rate: Rate, interval: str = "an interval") -> str:
    shown = Points(rate["value"], rate["interval"])
    return f"{shown.figure}% ({rate['hits']:,} of {rate['rows']:,}, with {interval} of {shown.bounds})"


def _review(point: PointResults) -> str:
    if point["review_below"] is None or not point["review"]:
        return ""
    split, outcome = last_outcome(point)
    counts, limit = outcome["counts"], f"{Points(point['review'])}% of dev"
    rule = f"The rule that sends up to {limit} to review, least certain first,"
    if point["dev"]["reviewed"] > point["review"]:
        rule = f"Over {limit} is unfamiliar or has a flagged passage, so review gets only such posts. That"
    return (
        f"{rule} sends "
        f"{counts['reviewed']:,} of the {pluralize(counts['rows'], f'{split} post')} and catches "
        f"{counts['errors_caught']:,} of the {pluralize(counts['errors'], 'error')} there."
    )

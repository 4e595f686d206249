"""Whether more members, more labels or more time would help."""

from study.analysis.results import ClockResults, Estimated, SizeCurve, TaskResults, Undone
from study.analysis.sections.curves import SLIGHT, last_gain, left_to_gain
from study.core.points import Points
from study.data.names import join_names, pluralize
from study.report.cells import in_points
from study.report.sections.findings import duration
from study.report.sections.served import served

FEWEST_POSTS = 300  # of dev, for a gain of nothing to rule out one of a point
UNDONE = {"family": "{}", "full form": "{} in its full form", "search": "the search for {}'s settings"}


def is_rising(curve: SizeCurve) -> bool:
    """Return whether the bag gains beyond noise, and its last members still add to that."""
    return curve["dev"]["gain"]["interval"][0] > 0 and last_gain(curve["dev"]["mean"])[1] > SLIGHT


def more_members(family: str, curve: SizeCurve) -> str:
    count, means, gain = curve["enough"]["members"], curve["dev"]["mean"], curve["dev"]["gain"]
    if len(means) == 1:
        return "With an `analysis.max_size` of 1, the curve can't tell."
    is_clear = gain["interval"][0] > 0
    whole = (
        f"The whole bag gains {in_points(gain)} over one member{'' if is_clear else ', which may be noise'}."
    )
    if is_rising(curve):
        last, added = last_gain(means)
        fix = "Raise `analysis.max_size` past" if len(means) < curve["pool"] else "Train more than"
        step = f"going from {len(means) - last} to {len(means)} still adds {Points(added)} points on dev"
        return f"{fix} {len(means)} {family} members: {step}. {whole}"
    enough = f"{count} {family} members are enough" if count > 1 else f"One {family} member is enough"
    doubt = "" if is_clear or gain["interval"][1] <= 2 * SLIGHT else ", as far as dev can tell"
    rest = Points(left_to_gain(means, count), signed=True)
    reason = f": larger bags average {rest} points against that on dev" if count < len(means) else ""
    sentences = [f"{enough}{doubt}{reason}.", whole]
    if count > 1 and (seconds := curve["enough"]["train_seconds"]):
        sentences.append(f"Training {count} takes {duration(seconds * count / curve['enough']['size'])}.")
    return " ".join(sentences)


def more_labels(task: TaskResults) -> str:
    if not (curves := task["learning"]):
        return (
            "This study can't tell, as it has no learning curve. A `frozen` family draws one as it trains, "
            "and so does tf-idf on a small table."
        )
    family, curve = max(curves.items(), key=lambda pair: pair[1]["dev"][-1]["value"])
    *_, half, whole = curve["rows"]
    return (
        f"{_verdict(curve['last_doubling'], task)} Going from about {half:,} labelled posts to {whole:,} "
        f"changed the dev score of {family} by {in_points(curve['last_doubling'])}. "
        "Each doubling tends to gain less than the one before."
    )


def more_time(task: TaskResults) -> str:
    """Say whether a longer `time` would help, from what it would train."""
    clock = task["clock"]
    assert clock
    steps, waiting = clock["steps"], [each for each in clock["undone"] if not each["fault"]]
    used = served(task, task["chosen"])["families"] if task["chosen"] else ()
    cheaper = [each["family"] for each in waiting if each["what"] == "full form" and each["family"] in used]
    if untried := [each["family"] for each in waiting if each["what"] == "family"]:
        verdict = f"Perhaps: it would train {join_names(untried)}, which this run has not tried."
    elif cheaper:
        verdict = f"Perhaps: the chosen system has only a cheaper form of {join_names(cheaper)}."
    elif waiting:
        verdict = "Probably not: every family was tried, and those that were chosen are in their full form."
    else:
        verdict = "Hardly: no family or search was left out for lack of time."
    ending = "the training was interrupted" if clock["interrupted"] else "the last step ended"
    seconds = clock["seconds"] if clock["interrupted"] else steps[-1]["seconds"]
    sentences = [verdict, f"The limit was {clock['limit']}, and {ending} after {duration(seconds)}."]
    if reused := sum(step["reused"] for step in steps):
        sentences.append(f"{reused} of the {pluralize(len(steps), 'step')} came from the store.")
    return " ".join(sentences)


def left_out(clock: ClockResults) -> str:
    """Say what did not fit in the time."""

    def priced(entry: Undone) -> str:
        price = f" (about {duration(entry['seconds'])})" if entry["seconds"] else ""
        return UNDONE[entry["what"]].format(entry["family"]) + price

    undone = sorted(clock["undone"], key=lambda each: list(UNDONE).index(each["what"]))
    waiting = ", ".join(priced(each) for each in undone if not each["fault"])
    fix = "The same command with a longer `--time` builds on what has finished."
    return f"There was no time for {waiting}. {fix}" if waiting else ""


def _verdict(gain: Estimated, task: TaskResults) -> str:
    """Say whether more of the same would help, from what the last of it gained on dev's new posts."""
    low, high = gain["interval"]
    dev = served(task, task["chosen_on_dev"])["dev"] if task["chosen_on_dev"] else None
    posts = dev["rows"] if dev else task["rows"]["dev"]
    if low > 0:
        return "Probably."
    if high < 2 * SLIGHT and posts >= FEWEST_POSTS:
        return "Probably not."
    return f"Dev's {pluralize(posts, 'post')} can't tell."

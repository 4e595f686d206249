"""Whether more members, more labels or more time would help."""

from study.analysis.results import ClockResults, Estimated, SizeCurve, TaskResults, Undone
from study.analysis.sections.curves import SLIGHT, left_to_gain
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import in_points
from study.report.sections.findings import duration
from study.report.sections.served import served

FEWEST_POSTS = 300  # of dev, for a gain of nothing to rule out one of a point
UNDONE = {"family": "{}", "full form": "{} in its full form", "search": "the search for {}'s settings"}


def more_members(family: str, curve: SizeCurve) -> str:
    count, means, gain = curve["enough"]["members"], curve["dev"]["mean"], curve["dev"]["gain"]
    rest = f"Larger bags average {Points(left_to_gain(means, count), signed=True)} points against that."
    if len(means) == 1:
        return "With an `analysis.max_size` of 1, the curve can't tell."
    if count == 1:
        doubt = ", as far as dev can tell" if gain["interval"][1] > 2 * SLIGHT else ""
        return f"One {family} member is enough{doubt}. On dev it scores {Points(means[0])}. {rest}"
    is_clear, is_rising = gain["interval"][0] > 0, count > len(means) // 2
    lead = f"At least {count} {family} members are needed" if is_clear and is_rising else ""
    sentences = [
        f"{lead or f'{count} {family} members are enough'}{'' if is_clear else ', as far as dev can tell'}.",
        f"On dev, one member scores {Points(means[0])} and {count} together {Points(means[count - 1])}.",
        rest if count < len(means) else "",
        f"The whole bag gains {in_points(gain)} over one member{'' if is_clear else ', which may be noise'}.",
    ]
    if seconds := curve["enough"]["train_seconds"]:
        sentences.append(f"Training {count} takes {duration(seconds * count / curve['enough']['size'])}.")
    if lead:
        fix = "raise `analysis.max_size`" if len(means) < curve["pool"] else "train more members"
        sentences.append(f"To see where the curve levels off, {fix}.")
    return " ".join(filter(None, sentences))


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
    clock = task["clock"]
    assert clock
    steps, gain = clock["steps"], clock["late_gain"]
    waiting = [each for each in clock["undone"] if not each["fault"]]
    reused = sum(step["reused"] for step in steps)
    if not waiting:
        verdict = "Hardly: no family or search was left out for lack of time."
    elif not gain:
        verdict = "Perhaps: only one step finished, so there is no trend to go by."
    elif reused:
        verdict = "This run can't tell, as its clock leaves out the work of an earlier one."
    else:
        verdict = _verdict(gain, task)
    ending = "the training was interrupted" if clock["interrupted"] else "the last step ended"
    seconds = clock["seconds"] if clock["interrupted"] else steps[-1]["seconds"]
    sentences = [verdict, f"The limit was {clock['limit']}, and {ending} after {duration(seconds)}."]
    if reused:
        sentences.append(f"{reused} of the {pluralize(len(steps), 'step')} came from the store.")
    if gain:
        sentences.append(
            f"The steps after the first {duration(steps[gain['since']]['seconds'])} changed the vote's dev "
            f"score by {in_points(gain)}."
        )
    return " ".join(sentences)


def left_out(clock: ClockResults) -> list[str]:
    """Say what did not fit in the time, and what failed."""

    def priced(entry: Undone) -> str:
        price = f" (about {duration(entry['seconds'])})" if entry["seconds"] else ""
        return UNDONE[entry["what"]].format(entry["family"]) + price

    undone = sorted(clock["undone"], key=lambda each: list(UNDONE).index(each["what"]))
    waiting = [priced(each) for each in undone if not each["fault"]]
    faults = [f"{each['family']} was left out. {each['fault']}" for each in clock["undone"] if each["fault"]]
    if not waiting:
        return faults
    fix = "The same command with a longer `--time` builds on what has finished."
    return [f"There was no time for {', '.join(waiting)}. {fix}", *faults]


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

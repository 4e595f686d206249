"""The first sentence under each of the page's questions, where the finding doesn't lead with one."""

from collections.abc import Mapping

from study.analysis.results import Estimated, SearchResults, SplitName, TaskResults, has_choice
from study.analysis.sections.served import FEWEST_OF_A_CLASS
from study.core.points import Points
from study.data.names import pluralize
from study.report.cells import in_points
from study.report.sections.served import doubt, headline
from study.report.sections.tables import listing
from study.spec.model import STUDENT

WORTHWHILE = 1.5  # times the teacher's speed; less is within the noise of timing two runs


def weakest(task: TaskResults) -> str:
    split = list(task["diagnosis"])[-1]
    classes = zip(task["labels"], task["diagnosis"][split]["classes"], strict=True)
    present = [(name, each) for name, each in classes if each["rows"]]
    if not present:
        return f"No {split} post has a label, so that can't be told."
    label, entry = min(
        present, key=lambda pair: (pair[1]["rows"] < FEWEST_OF_A_CLASS, pair[1]["f1"]["value"])
    )
    if all(each["f1"]["value"] == 1 for _, each in present):
        return f"It missed no label on {split}."
    has_smaller = any(each["rows"] < FEWEST_OF_A_CLASS <= entry["rows"] for _, each in present)
    subject = "Classes that are too small to judge aside, it" if has_smaller else "It"
    found = round(entry["recall"]["value"] * entry["rows"])
    return (
        f"{subject} does worst on “{label}”, where it finds {found:,} of "
        f"{pluralize(entry['rows'], f'{split} post')} with a precision of "
        f"{Points(entry['precision']['value'])}%."
    )


def commonest_mistake(task: TaskResults) -> str:
    split = list(task["diagnosis"])[-1]
    counts, labels = task["diagnosis"][split]["confusion"], task["labels"]
    if task["several_labels"]:
        mistakes = [
            (own[has][1 - has], sum(own[has]), words.format(label), "that have it" if has else "that lack it")
            for label, own in zip(labels, counts, strict=True)
            for has, words in enumerate(("to give “{}” wrongly", "to miss “{}”"))
        ]
    else:
        mistakes = [
            (count, sum(row), f"to take “{true}” for “{given}”", f"labelled “{true}”")
            for true, row in zip(labels, counts, strict=True)
            for given, count in zip(labels, row, strict=True)
            if given != true
        ]
    count, rows, what, which = max(mistakes, key=lambda mistake: mistake[0], default=(0, 0, "", ""))
    if not count:
        return ""
    is_tied = sum(mistake[0] == count for mistake in mistakes) > 1
    return (
        f"{'One of its commonest mistakes' if is_tied else 'Its commonest mistake'} is {what}, which it does "
        f"for {count:,} of the {pluralize(rows, f'{split} post')} {which}."
    )


def student_verdict(task: TaskResults) -> str:
    """Say whether the student is faster than its teacher and about as good, both as served."""
    assert has_choice(task) and task["distillation"]
    speeds, (split, scores) = task["distillation"]["rows_per_second"], headline(task, STUDENT)
    speed, difference = speeds["student"] / speeds["teacher"], scores["versus"]["teacher"]
    low, high = difference["interval"]
    if speed >= WORTHWHILE:
        pace = f"{speed:.1f} times as fast as"
    else:
        pace = "hardly faster than" if speed > 1 else "slower than"
    reason = doubt(task, STUDENT)
    verdict = "No" if reason or speed < WORTHWHILE or high < 0 else "Yes" if low >= 0 else "Perhaps"
    facts = f"the student is {pace} its teacher, and scores {in_points(difference)} against it on {split}."
    return f"{verdict}: {facts} {reason}".strip()


def search_helped(family: str, outcome: SearchResults) -> str:
    trials = outcome["trials"]
    if not outcome["kept_spec"]:
        return (
            f"Perhaps. For {family} it found settings that also won on fresh seeds, and the bag uses them: "
            f"{listing(outcome['settings'])}."
        )
    if outcome["confirmation"]:
        reason = (
            f"Trial {outcome['best']} scored higher, but not when both were trained again on fresh seeds."
        )
    else:
        reason = f"They scored best of the {len(trials)} trials." if trials[1:] else "No others were scored."
    return f"No. The starting settings of {family} stand. {reason}"


def aggregation(name: str, versus: Mapping[SplitName, Estimated]) -> str:
    split, difference = list(versus.items())[-1]
    low, high = difference["interval"]
    verdict = "Yes" if low > 0 else "No, it trails" if high < 0 else "Not clearly"
    gaps = " and ".join(f"{in_points(each)} on {side}" for side, each in versus.items())
    return f"{verdict} on {split}. Against the soft vote of the same members, {name} scores {gaps}."

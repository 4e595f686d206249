"""The first sentence under each of the page's questions, where the finding doesn't lead with one."""

from study.core.points import Points
from study.data.names import counted
from study.report.cells import Json
from study.report.findings import in_points


def weakest(task: Json) -> str:
    split = list(task["diagnosis"])[-1]
    classes = zip(task["labels"], task["diagnosis"][split]["classes"], strict=True)
    present = [(name, each) for name, each in classes if each["rows"]]
    if not present:
        return f"No {split} post has a label, so that can't be told."
    label, entry = min(present, key=lambda pair: pair[1]["f1"]["value"])
    if entry["f1"]["value"] == 1:
        return f"It missed no label on {split}."
    return (
        f"It does worst on “{label}”, where it finds {round(entry['recall']['value'] * entry['rows']):,} of "
        f"{counted(entry['rows'], f'{split} post')} with a precision of "
        f"{Points(entry['precision']['value'])}%."
    )


def holds(point: Json) -> str:
    if point["label"] is None or point["problem"]:
        return "It has no target to hold." * (point["label"] is None)
    measure = "precision" if point["precision"] else "recall"
    if not point["reached"]:
        return "No."
    low, high = point["test"][measure]["interval"] if point["test"] else (0, 1)
    return (
        "Yes." if low >= point[measure] else "No." if high < point[measure] else "The test posts can't tell."
    )


def stands_in(found: Json) -> str:
    split, gains = list(found["gains"].items())[-1] if found["gains"] else ("", None)
    if not gains:
        return "There is no ordinary member to judge the student by."
    loss = gains["teacher"] - gains["student"]
    return (
        f"It can, at a cost of {Points(loss)} points on {split}."
        if loss > 0
        else f"Yes, it loses nothing on {split}."
    )


def search_helped(searches: Json) -> str:
    changed = [family for family, outcome in searches.items() if not outcome["kept_spec"]]
    if not changed:
        return "No, it found nothing that beat the starting settings twice."
    return f"Perhaps: it found settings for {' and '.join(changed)} that also won on fresh seeds."


def aggregation(name: str, versus: Json) -> str:
    split, difference = list(versus.items())[-1]
    low, high = difference["interval"]
    verdict = "Yes" if low > 0 else "No, it trails" if high < 0 else "The posts can't tell"
    gaps = " and ".join(f"{in_points(each)} on {side}" for side, each in versus.items())
    return f"{verdict} on {split}. Against the soft vote of the same members, {name} scores {gaps}."

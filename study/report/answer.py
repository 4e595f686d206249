"""The answer in plain words: which system, how good, how sure, how many members."""

from study.data.names import counted
from study.report.cells import METRIC_TITLES, Json, Points, dig
from study.report.findings import enough, in_points
from study.report.tables import every_member


def answer(task: Json) -> list[str]:
    """Paragraphs, of which the first can stand alone."""
    if task["chosen"] is None:
        return ["No member has finished yet, so there is no system to choose."]
    paragraphs = [
        f"{_which(task)} {_how_good(task)}",
        " ".join(filter(None, [_why(task), _against_family(task), _against_linear(task)])),
        *(enough(family, curve) for family, curve in task["curves"].items()),
        _collapsed(task),
    ]
    return list(filter(None, paragraphs))


def gain(task: Json) -> str:
    """Whether combining families has paid."""
    if task["chosen"] is None or len(task["families"]) < 2:
        return ""
    best = task["baselines"]["best_family"]
    if best == task["chosen_on_dev"]:
        return f"Combining the families shows no gain here, so {best} is chosen alone."
    return _against(task, "best_family", f"the best single family ({best})")


def headline(task: Json) -> tuple[str, Json]:
    """The split that best tells how good the chosen system is, and its scores there."""
    test = task["systems"][task["chosen"]]["test"]
    return ("test", test) if test else ("dev", task["systems"][task["chosen_on_dev"]]["dev"])


def _which(task: Json) -> str:
    system = task["systems"][task["chosen"]]
    caveat = (
        " It is transductive: it has read the test posts, though not their labels." * system["transductive"]
    )
    return f"Use {task['chosen']}: {system['title']}.{caveat}"


def _how_good(task: Json) -> str:
    split, scores = headline(task)
    result = Points(scores[task["metric"]], scores["interval"])
    subject = "Before the refit it" if split == "dev" and task["chosen"] != task["chosen_on_dev"] else "It"
    sentence = (
        f"{subject} scores {result.figure} {METRIC_TITLES[task['metric']]} on {task['rows'][split]:,} "
        f"{split} posts, with a {task['level']:.0%} interval of {result.bounds}."
    )
    if split == "dev":
        sentence += " Test was not scored, and dev guided the choice, so expect less on new posts."
    return sentence


def _why(task: Json) -> str:
    choice, name = task["choice"], task["chosen_on_dev"]
    if len(task["systems"]) == 1 + (name != task["chosen"]):
        return "It is the only system."
    if choice["best"] == name or choice["gap"] == 0:
        return "No system scored higher on dev."
    kept = "broader" if task["analysis"].get("choose") == "safest" else "simpler"
    transductive = " (transductive)" * task["systems"][choice["best"]]["transductive"]
    return (
        f"On dev, {choice['best']}{transductive} scored {Points(choice['gap'])} points more. That is "
        f"within noise (one standard error is {Points(choice['standard_error'])}), so the {kept} one wins."
    )


def _against_family(task: Json) -> str:
    best, linear = task["baselines"]["best_family"], task["baselines"]["linear"]
    return "" if best in (linear, None) else _against(task, "best_family", f"the best single family ({best})")


def _against_linear(task: Json) -> str:
    if (linear := task["baselines"]["linear"]) is None:
        return "There is no linear member to compare it with."
    return _against(task, "linear", f"the linear member ({linear})")


def _against(task: Json, role: str, rival: str) -> str:
    split, scores = headline(task)
    if not (difference := dig(scores, "versus", role)):
        return ""
    low, high = difference["interval"]
    verdict = "beats" if low > 0 else "trails" if high < 0 else "can't be told apart from"
    return f"On {split} the chosen system {verdict} {rival}: {in_points(difference)}."


def _collapsed(task: Json) -> str:
    bags = [name for name, member in every_member(task) if member["collapsed"]]
    if not bags:
        return ""
    counts = ", ".join(f"{counted(bags.count(name), 'member')} of {name}" for name in dict.fromkeys(bags))
    return (
        f"Collapsed, and kept all the same: {counts}. A collapsed member tells the classes apart on dev "
        "hardly better than guessing does."
    )

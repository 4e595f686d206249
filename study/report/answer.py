"""The answer in plain words: which model, how good, and whether it beats the cheap one."""

from study.core.points import Points
from study.data.names import counted
from study.report.cells import METRIC_TITLES, Json, dig
from study.report.findings import in_points
from study.report.tables import every_member

FEW_COPIES = 0.01  # of a split, which can hardly move its score


def answer(task: Json) -> list[str]:
    """Paragraphs, of which the first can stand alone."""
    if task["chosen"] is None:
        return ["No member has finished yet, so there is no system to choose."]
    lead = f"{_which(task)} {_how_good(task)}"
    return list(filter(None, [lead, copied(task), _against_linear(task), _collapsed(task)]))


def plain_name(task: Json) -> str:
    """The chosen system, for a reader who knows none of the spec's names."""
    system = task["systems"][task["chosen_on_dev"]]
    if system["members"] > 1:
        return f"ensemble of {system['members']} models"
    return "tf-idf model" if task["chosen_on_dev"] == task["baselines"]["linear"] else "single model"


def gain(task: Json) -> str:
    """Whether combining families has paid."""
    if task["chosen"] is None or len(task["families"]) < 2:
        return ""
    best = task["baselines"]["best_family"]
    if best == task["chosen_on_dev"]:
        return f"Combining the families shows no gain here, so {best} is chosen alone."
    return _against(task, "best_family", f"the family that did best on dev ({best})")


def gains(task: Json) -> list[str]:
    """The `gain`, and the comparison with tf-idf if that is another one."""
    if not (combining := gain(task)):
        return []
    is_other = task["baselines"]["linear"] not in (None, task["baselines"]["best_family"])
    return [combining, _against_linear(task)] if is_other else [combining]


def copied(task: Json) -> str:
    """Whether the headline score rests on posts that the chosen system has met before."""
    if task["chosen"] is None:
        return ""
    split = headline(task)[0]
    found, rows = dig(task, "diagnosis", split, "copies"), task["rows"][split]
    if not found or found["rows"] < FEW_COPIES * rows:
        return ""
    sentence = (
        f"Posts that the study learned from recur in {found['rows']:,} of the {rows:,} {split} rows, "
        f"which can flatter {split} scores."
    )
    if others := found["others"]:
        score = Points(others["value"], others["interval"])
        sentence += f" On the other {rows - found['rows']:,}, the chosen system scores {score}."
    return sentence


def headline(task: Json) -> tuple[str, Json]:
    """The split that best tells how good the chosen system is, and its scores there."""
    test = task["systems"][task["chosen"]]["test"]
    return ("test", test) if test else ("dev", task["systems"][task["chosen_on_dev"]]["dev"])


def cheap_score(task: Json) -> Points | None:
    """The linear member's, on the headline's split, unless it is the chosen system."""
    linear = task["baselines"]["linear"]
    if linear in (None, task["chosen"]):
        return None
    scores = task["systems"][linear][headline(task)[0]]
    return Points(scores[task["metric"]], scores["interval"])


def why(task: Json) -> str:
    choice, name = task["choice"], task["chosen_on_dev"]
    if len(task["systems"]) == 1 + (name != task["chosen"]):
        return "It is the only system."
    if choice["best"] == name or choice["gap"] == 0:
        return "No system scored higher on dev."
    kept = "broader" if task["analysis"].get("choose") == "safest" else "simpler"
    transductive = " (transductive)" * task["systems"][choice["best"]]["transductive"]
    return (
        f"It is as good as any on dev, within noise. {choice['best']}{transductive} scored "
        f"{Points(choice['gap'])} points more, but one standard error is {Points(choice['standard_error'])}, "
        f"so the {kept} system wins."
    )


def _which(task: Json) -> str:
    caveat = " It is transductive: it has read the test posts, though not their labels."
    return f"Use the {plain_name(task)}.{caveat * task['systems'][task['chosen']]['transductive']}"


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


def _against_linear(task: Json) -> str:
    if task["baselines"]["linear"] is None:
        return "There is no linear member, so it can't be compared with a cheap tf-idf model."
    if cheap := cheap_score(task):
        return _against(task, "linear", f"a cheap tf-idf model, which scores {cheap.figure}")
    return "That is the cheapest kind of model, and no other did clearly better." * (len(task["systems"]) > 1)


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

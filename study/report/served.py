"""A system's score as it is served, and what must be said wherever that score is shown."""

from study.core.points import Points
from study.data.names import counted, listed
from study.report.cells import METRIC_TITLES, Json, dig
from study.report.findings import in_points


def served(task: Json, name: str) -> Json:
    """Its entry. The results in a model of format 4 or earlier have only the one on every row."""
    system: Json = task["systems"][name]
    return system.get("served") or system


def differs(task: Json, name: str) -> bool:
    """Whether the served scores are other ones than those of the system as planned, on every row."""
    system = served(task, name)
    copies = any(dig(system, split, "copies") for split in task["scored"])
    return bool(system.get("at_point") or system.get("left_out") or copies)


def headline(task: Json, name: str) -> tuple[str, Json]:
    """The split that best tells how good the system is, and its scores there. A refit has no dev score."""
    system = served(task, name)
    split = "test" if system["test"] else "dev"
    scores = system[split] or served(task, task["chosen_on_dev"])[split]
    return split, {"rows": task["rows"][split]} | scores


def headline_score(task: Json, name: str) -> Points:
    scores = headline(task, name)[1]
    return Points(scores[task["metric"]], scores["interval"])


def cheap_score(task: Json, name: str) -> Points | None:
    """The linear member's, unless that is the system."""
    linear = task["baselines"]["linear"]
    return None if linear in (None, name) else headline_score(task, linear)


def doubt(task: Json, name: str) -> str:
    """Why the system can't be recommended, if it can't."""
    split, scores = headline(task, name)
    if served(task, name).get("collapsed"):
        return "It has collapsed: on dev, it tells the classes apart hardly better than guessing does."
    return f"On {split}, it can't be told apart from guessing." * (scores.get("beats_guessing") is False)


def how_good(task: Json, name: str) -> str:
    system, (split, scores), result = served(task, name), headline(task, name), headline_score(task, name)
    conditions = ["before the refit"] * (not system[split]) + ["at its operating point"] * system.get(
        "at_point", False
    )
    subject = f"{' and '.join(conditions)} it".strip().capitalize()
    posts = counted(scores["rows"], "new " * (scores["rows"] < task["rows"][split]) + f"{split} post")
    sentence = (
        f"{subject} scores {result.figure} {METRIC_TITLES[task['metric']]} on "
        f"{posts}, with a {task['level']:.0%} interval of {result.bounds}."
    )
    if split == "dev":
        sentence += " Test was not scored, and dev guided the choice, so expect less on new posts."
    return sentence


def qualifications(task: Json, name: str) -> list[str]:
    """What the score leaves out or takes in, with the score that another reading would give."""
    system, (split, scores) = served(task, name), headline(task, name)
    if "copies" not in scores:
        return []
    before = f"Before the operating point, it scores {Points(scores['before_point'])}." * system["at_point"]
    left_out = system["left_out"] and f"It leaves out {counted(system['left_out'], 'collapsed member')}."
    sentences = [_copies(task, split, scores), _small_classes(task, split, scores), before, left_out]
    return list(filter(None, sentences))


def _copies(task: Json, split: str, scores: Json) -> str:
    copies, rows = scores["copies"], task["rows"][split]
    if copies == rows:
        return f"Every {split} post is a copy of one that the study learnt from, so expect less on new posts."
    return bool(copies) * (
        f"The score leaves out {copies:,} of the {rows:,} {split} posts, as the study has learnt from copies "
        f"of them. On all {rows:,}, as published figures are scored, it scores {Points(scores['all_rows'])}."
    )


def _small_classes(task: Json, split: str, scores: Json) -> str:
    if not (small := scores["small_classes"]):
        return ""
    names = listed(f"“{label[:40]}” ({rows})" for label, rows in small.items())
    sentence = f"{split.title()} has too few posts to judge {names}."
    if large := scores["large_classes"]:
        others = len(task["labels"]) - len(small)
        kind = "labels" if task["several_labels"] else "classes"
        rest = f"the other {others:,} {kind}" if others > 1 else "the other label"
        sentence += f" On {rest}, it scores {Points(large['value'], large['interval'])}."
    return sentence


def against_linear(task: Json, name: str) -> str:
    if not (cheap := cheap_score(task, name)):
        return ""
    return against(task, name, "linear", f"a cheap tf-idf model, which scores {cheap.figure}")


def against(task: Json, name: str, role: str, rival: str) -> str:
    split, scores = headline(task, name)
    if not (difference := dig(scores, "versus", role)):
        return ""
    subject = "the chosen system" if name == task["chosen"] else "it"
    ours, theirs = (served(task, each).get("at_point") for each in (name, task["baselines"][role]))
    if ours != theirs:
        fact = f"{subject} {'reaches' if ours else 'misses'} the operating point's target"
        return f"Unlike {rival}, {fact}, so their scores don't compare."
    low, high = difference["interval"]
    verdict = "beats" if low > 0 else "trails" if high < 0 else "can't be told apart from"
    return f"On {split} {subject} {verdict} {rival}: {in_points(difference)}."

"""A system's score as it is served, and what must be said wherever that score is shown."""

from study.analysis.results import ChosenResults, ServedResults, ServedScores, SplitName, TaskResults
from study.core.points import Points
from study.data.names import join_names, pluralize
from study.report.cells import compares, estimate, in_points


def served(task: TaskResults, name: str) -> ServedResults:
    return task["systems"][name]["served"]


def served_on(task: ChosenResults, name: str, split: SplitName) -> ServedScores:
    """Return the served scores on a split. A refit has none on dev, so it gets the original's."""
    scores = served(task, name)[split] or served(task, task["chosen_on_dev"])[split]
    assert scores, f"{split} was not scored"
    return scores


def differs(task: TaskResults, name: str) -> bool:
    """Return whether the served scores differ from those of the system as planned, on every row."""
    system = served(task, name)
    copies = any(scores["copies"] for split in task["scored"] if (scores := system[split]))
    return bool(system["at_point"] or system["left_out"] or copies)


def headline(task: ChosenResults, name: str) -> tuple[SplitName, ServedScores]:
    """Return the split that best tells how good the system is, and its scores there."""
    split = task["scored"][-1]
    return split, served_on(task, name, split)


def headline_score(task: ChosenResults, name: str) -> Points:
    scores = headline(task, name)[1]
    return Points(scores[task["metric"]], scores["interval"])


def cheap_score(task: ChosenResults, name: str) -> Points | None:
    """Return the linear baseline's score, unless that is the system itself."""
    linear = task["baselines"]["linear"]
    return headline_score(task, linear) if linear and linear != name else None


def doubt(task: ChosenResults, name: str) -> str:
    """Say why the system can't be recommended, if it can't."""
    split, scores = headline(task, name)
    if served(task, name)["collapsed"]:
        return "It has collapsed: on dev, it tells the classes apart hardly better than guessing does."
    is_guess = scores["beats_guessing"] is False
    return f"On {split}, it can't be told apart from guessing." if is_guess else ""


def scored_posts(task: ChosenResults, name: str) -> str:
    split, scores = headline(task, name)
    return pluralize(scores["rows"], f"{'new ' * (scores['rows'] < task['rows'][split])}{split} post")


def qualifications(task: ChosenResults, name: str) -> list[str]:
    """Say what the score leaves out or takes in, with the score that another reading would give."""
    system, (split, scores) = served(task, name), headline(task, name)
    sentences = [_copies(task, split, scores)]
    if system["at_point"]:
        sentences.append(f"Before the operating point, it scores {Points(scores['before_point'])}.")
    if system["left_out"]:
        sentences.append(f"It leaves out {pluralize(system['left_out'], 'collapsed member')}.")
    return list(filter(None, sentences))


def _copies(task: ChosenResults, split: str, scores: ServedScores) -> str:
    ties = (task["votes"]["test_ties"] or 0) if task["votes"] and split == "test" else 0
    copies, rows = scores["copies"], task["rows"][split] - ties
    posts = f"{split} posts{' with a majority' if ties else ''}"
    if copies == rows:
        return f"Every {split} post is a copy of one that the study learnt from, so expect less on new posts."
    if not copies:
        return ""
    reason = "they are copies of posts that the study learnt from, or of each other"
    if copies == 1:
        reason = "it is a copy of a post that the study learnt from, or of another one"
    return (
        f"The score leaves out {copies:,} of the {rows:,} {posts}, as {reason}. On all {rows:,}, as "
        f"published figures are scored, it scores {Points(scores['all_rows'])}."
    )


def small_classes(task: ChosenResults, name: str) -> str:
    split, scores = headline(task, name)
    if not (small := scores["small_classes"]):
        return ""
    names = join_names(f"“{label[:40]}” ({rows})" for label, rows in small.items())
    sentence = f"{split.title()} has too few posts to judge {names}."
    if large := scores["large_classes"]:
        others = len(task["labels"]) - len(small)
        kind = "labels" if task["several_labels"] else "classes"
        rest = f"the other {others:,} {kind}" if others > 1 else "the other label"
        sentence += f" On {rest}, it scores {estimate(large)}."
    return sentence


def against_linear(task: ChosenResults, name: str) -> str:
    if not (cheap := cheap_score(task, name)):
        return ""
    return against(task, name, "linear", f"a cheap tf-idf model, which scores {cheap.figure}")


def against(task: ChosenResults, name: str, role: str, rival: str) -> str:
    split, scores = headline(task, name)
    if not (difference := scores["versus"].get(role)) or not (other := task["baselines"][role]):
        return ""
    subject = "the chosen system" if name == task["chosen"] else "it"
    ours, theirs = (served(task, each)["at_point"] for each in (name, other))
    if ours != theirs:
        fact = f"{subject} {'reaches' if ours else 'misses'} the operating point's target"
        return f"Unlike {rival}, {fact}, so their scores don't compare."
    return f"On {split} {subject} {compares(difference)} {rival}: {in_points(difference)}."

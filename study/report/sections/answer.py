"""The answer in plain words: which model to use, and why it was chosen."""

from study.analysis.results import ChosenResults, TaskResults, has_choice
from study.core.points import Points
from study.data.names import join_names
from study.report.sections.names import marked
from study.report.sections.rules import failures, must_pass
from study.report.sections.served import against, against_linear, doubt, served
from study.report.sections.shipping import trimming
from study.spec.analysis import MARGINS, rule_of


def verdict(task: TaskResults) -> str:
    if not has_choice(task):
        return "No member has finished yet, so there is no system to choose."
    if reason := doubt(task, task["chosen"]):
        return f"Don't rely on the {plain_name(task)}, although it is the study's best. {reason}"
    caveat = " It is transductive: it has read the test posts, though not their labels."
    caveat *= task["systems"][task["chosen"]]["transductive"]
    promotion = task.get("promotion")
    if failures(must_pass(task)) or (promotion and promotion["given"] != promotion["alias"]):
        return f"Don't switch to the new {plain_name(task)} yet.{caveat}"
    return f"Use the {plain_name(task)}.{caveat}"


def plain_name(task: ChosenResults) -> str:
    """Name the chosen system for a reader who knows none of the spec's names."""
    system = served(task, task["chosen_on_dev"])
    if system["members"] > 1:
        return f"ensemble of {system['members']} models"
    return "tf-idf model" if task["chosen_on_dev"] == task["baselines"]["linear"] else "single model"


def gain(task: TaskResults) -> str:
    """Say whether combining families has paid."""
    if not has_choice(task) or len(task["families"]) < 2:
        return ""
    best = task["baselines"]["best_family"]
    if best == task["baselines"]["linear"] != task["chosen_on_dev"]:
        return ""  # the comparison with tf-idf has said it
    if best != task["chosen_on_dev"]:
        return against(task, task["chosen"], "best_family", f"the family that did best on dev ({best})")
    if any(task["systems"][each]["families"][1:] for each in task["choice"]["ruled_out"]):
        return ""  # a combination was ruled out, whatever it gained
    return f"Combining the families shows no gain here, so {best} is chosen alone."


def why(task: ChosenResults) -> str:
    choice, name = task["choice"], task["chosen_on_dev"]
    if len(task["systems"]) == 1 + (name != task["chosen"]):
        return "It is the only system."
    if reason := trimming(task):
        return reason
    rule = rule_of(wanted := task["analysis"]["choose"])
    if name == wanted != rule:
        return "The spec named it beforehand, so dev had no say in the choice."
    if choice["best"] == name or not round(choice["gap"], 3):
        return f"No {'eligible system' if choice['ruled_out'] else 'system'} scored higher on dev."
    return (
        f"It is as good as any on dev, within noise. {marked(choice['best'], task)} scored "
        f"{Points(choice['gap'])} points more, but a lead must be over "
        f"{Points(MARGINS[rule] * choice['standard_error'])} to displace the {rule} system."
    )


def ruled_out(task: ChosenResults) -> str:
    """Say which systems could not be chosen, whatever their scores."""
    names = task["choice"]["ruled_out"]
    collapsed = [name for name in names if served(task, name)["collapsed"]]
    large = [name for name in names if name in task["choice"]["too_large"] and name not in collapsed]
    reasons = {
        "collapsed": collapsed,
        "too large": large,
        "short of the operating point's target": [name for name in names if name not in collapsed + large],
    }
    return " ".join(f"Ruled out as {reason}: {join_names(each)}." for reason, each in reasons.items() if each)


def against_cheapest(task: ChosenResults) -> str:
    if task["baselines"]["linear"] is None:
        return "There is no linear member, so it can't be compared with a cheap tf-idf model."
    if task["baselines"]["linear"] != task["chosen"]:
        return against_linear(task, task["chosen"])
    if len(task["systems"]) == 1:
        return ""
    other = "other eligible one" if task["choice"]["ruled_out"] else "other"
    return f"That is the cheapest kind of model, and no {other} did clearly better."

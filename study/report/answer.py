"""The answer in plain words: which model, how good, and whether it beats the cheap one."""

from study.core.points import Points
from study.data.names import counted, listed
from study.report.cells import Json
from study.report.served import against, against_linear, doubt, how_good, qualifications, served
from study.report.tables import every_member


def answer(task: Json) -> list[str]:
    """Paragraphs, of which the first can stand alone."""
    if (name := task["chosen"]) is None:
        return ["No member has finished yet, so there is no system to choose."]
    lead = f"{_which(task)} {how_good(task, name)}"
    return list(
        filter(None, [lead, " ".join(qualifications(task, name)), _against_linear(task), _collapsed(task)])
    )


def plain_name(task: Json) -> str:
    """The chosen system, for a reader who knows none of the spec's names."""
    system = served(task, task["chosen_on_dev"])
    if system["members"] > 1:
        return f"ensemble of {system['members']} models"
    return "tf-idf model" if task["chosen_on_dev"] == task["baselines"]["linear"] else "single model"


def gain(task: Json) -> str:
    """Whether combining families has paid."""
    if task["chosen"] is None or len(task["families"]) < 2:
        return ""
    best = task["baselines"]["best_family"]
    if best == task["chosen_on_dev"]:
        had_no_chance = any(
            task["systems"][each]["families"][1:] for each in task["choice"].get("ruled_out", [])
        )
        return (
            "" if had_no_chance else f"Combining the families shows no gain here, so {best} is chosen alone."
        )
    return against(task, task["chosen"], "best_family", f"the family that did best on dev ({best})")


def why(task: Json) -> str:
    choice, name = task["choice"], task["chosen_on_dev"]
    if len(task["systems"]) == 1 + (name != task["chosen"]):
        return "It is the only system."
    if choice["best"] == name or choice["gap"] == 0:
        return f"No {'eligible ' * bool(choice.get('ruled_out'))}system scored higher on dev."
    kept = "broader" if task["analysis"].get("choose") == "safest" else "simpler"
    transductive = " (transductive)" * task["systems"][choice["best"]]["transductive"]
    return (
        f"It is as good as any on dev, within noise. {choice['best']}{transductive} scored "
        f"{Points(choice['gap'])} points more, but one standard error is {Points(choice['standard_error'])}, "
        f"so the {kept} system wins."
    )


def ruled_out(task: Json) -> str:
    """The systems that could not be chosen, whatever their scores."""
    names = task["choice"].get("ruled_out", [])
    collapsed = [name for name in names if served(task, name)["collapsed"]]
    reasons = {
        "collapsed": collapsed,
        "short of the operating point's target": [name for name in names if name not in collapsed],
    }
    return " ".join(f"Ruled out as {reason}: {listed(each)}." for reason, each in reasons.items() if each)


def _which(task: Json) -> str:
    if reason := doubt(task, task["chosen"]):
        return f"Don't rely on the {plain_name(task)}, although it is the study's best. {reason}"
    caveat = " It is transductive: it has read the test posts, though not their labels."
    return f"Use the {plain_name(task)}.{caveat * task['systems'][task['chosen']]['transductive']}"


def _against_linear(task: Json) -> str:
    if task["baselines"]["linear"] is None:
        return "There is no linear member, so it can't be compared with a cheap tf-idf model."
    if task["baselines"]["linear"] != task["chosen"]:
        return against_linear(task, task["chosen"])
    eligible = " eligible one" * bool(task["choice"].get("ruled_out"))
    return f"That is the cheapest kind of model, and no other{eligible} did clearly better." * (
        len(task["systems"]) > 1
    )


def _collapsed(task: Json) -> str:
    bags = [name for name, member in every_member(task) if member["collapsed"]]
    if not bags:
        return ""
    counts = ", ".join(f"{counted(bags.count(name), 'member')} of {name}" for name in dict.fromkeys(bags))
    return (
        f"Collapsed: {counts}. A collapsed member tells the classes apart on dev hardly better than guessing."
    )

"""What the curves, the ablation, the search and the changes in the data show."""

from collections.abc import Sequence

from study.analysis.ablation import SOURCES
from study.analysis.results import (
    TaskResults,
)
from study.core.points import Points
from study.data.names import counted, listed
from study.report.cells import Json, in_points


def duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return counted(max(round(seconds), 1), "second")


def enough(family: str, curve: Json) -> str:
    smallest, largest, means = curve["enough"], curve["sizes"][-1], curve["dev"]["mean"]
    if not smallest["gain"]:
        return f"One {family} member is enough: on dev, bags of up to {largest} do no better."
    seconds, size = smallest["train_seconds"], smallest["size"]
    cost = "" if seconds is None else f" They take {duration(seconds)} to train."
    if curve["dev"]["gain"]["interval"][0] <= 0:
        count = f"One {family} member may be enough, as the gain from more is within noise"
    elif smallest["still_rising"]:
        count = f"At least {size} {family} members are needed"
    else:
        count = f"{size} {family} members are enough"
    sentence = (
        f"{count}. On dev, one member scores {Points(means[0])} and the best size {Points(max(means))}. "
        f"A bag of {size} is the smallest to get {smallest['share']:.0%} of that gain.{cost} "
        f"All {curve['pool']} together gain {in_points(curve['dev']['gain'])}."
    )
    if not smallest["still_rising"]:
        return sentence
    if largest < curve["pool"] and smallest["size"] <= curve["half"]:
        return f"{sentence} The curve still rises: raise analysis.max_size to see where it levels off."
    return (
        f"{sentence} It still rises at half the pool, so the pool is too small to tell where it levels off."
    )


def distillation(found: Json) -> str:
    extra = f" and {counted(found['unlabelled'], 'unlabelled post')}" if found["unlabelled"] else ""
    sentences = [f"The student learnt the answers of {found['teacher']} on the training posts{extra}."]
    for split, gains in found["gains"].items():
        own, taught = (Points(gains[name], signed=True) for name in ("student", "teacher"))
        sentences.append(
            f"On {split} it scores {own} points against {found['single']} and its teacher {taught}, so "
            f"{_share_kept(gains['kept'])}."
        )
    student, teacher = (found["rows_per_second"][name] for name in ("student", "teacher"))
    sentences.append(f"It predicts {student:,.0f} posts a second, and its teacher {teacher:,.0f}.")
    return " ".join(sentences)


def _share_kept(share: float | None) -> str:
    if share is None:
        return "there is no gain to keep"
    return f"it keeps {'none' if share <= 0 else 'all' if share >= 1 else format(share, '.0%')} of the gain"


def stability(family: str, curve: Json) -> str:
    spread, flips = curve["dev"]["sd"], curve["dev"]["flips"]["mean"]
    sentence = (
        f"Single {family} members vary by {Points(spread[0])} points on dev (one standard deviation), "
        f"and two of them give {Points(flips[0])}% of posts different labels."
    )
    if (size := len(flips)) > 1:
        sentence += (
            f" For bags of {size}, that is {Points(spread[size - 1])} points and {Points(flips[-1])}%."
        )
    return sentence


def source(ablation: Json) -> str:
    if not (found := ablation["source"]):
        return "Naming the main source of the gain takes two of the arms head, order and split-alone."
    leader, gain = SOURCES[found["leader"]], ablation["arms"][found["leader"]]["dev"]["gain"]
    if found["main"]:
        verdict = f"The gain comes mainly from {leader}: varying only that gives {in_points(gain)} on dev."
    elif gain["value"] <= 0:
        verdict = "No source of randomness gives a gain on dev by itself."
    else:
        rivals = " or from ".join(SOURCES[arm] for arm in found["tied"])
        verdict = (
            f"The sources of the gain can't be told apart. Varying only {leader} gives most on dev, "
            f"{in_points(gain)}, but that is within noise of the gain from {rivals}."
        )
    return " ".join([verdict, *(f"No finished arm isolates {SOURCES[arm]}." for arm in found["untested"])])


def replicates(check: Json) -> str:
    if check["agree"]:
        return "The replicates with identical seeds agree, so the seeds account for all the randomness."
    return (
        "The replicates with identical seeds do not agree: probabilities differ by up to "
        f"{check['largest_difference']:.2g}, and {Points(check['flips'])}% of dev labels differ. Something "
        "besides the seeds varies, such as the hardware or the threads, and every arm's gain includes it."
    )


def search(family: str, outcome: Json) -> str:
    sentences = [f"The search for {family} ran {counted(len(outcome['trials']), 'trial')}."]
    if outcome["noise_sd"] is None:
        sentences.append("With one seed a trial, the settings' effect can't be told from seed noise.")
    elif outcome["trial_sd"] is not None:
        sentences.append(
            f"Their dev scores vary by {Points(outcome['trial_sd'])} points (one standard deviation), "
            f"where seed noise alone would give {Points(outcome['noise_sd'])}."
        )
    fresh = outcome["confirmation_means"]
    if None not in (fresh.get("best"), fresh.get("spec")):
        sentences.append(
            f"On fresh seeds, trial {outcome['best']} scored {Points(fresh['best'])} and the spec's own "
            f"settings {Points(fresh['spec'])}."
        )
    whose = "the spec's own settings" if outcome["kept_spec"] else f"the settings of trial {outcome['best']}"
    sentences.append(f"The bag uses {whose}.")
    if not outcome["importances"]:
        sentences.append("The trials are too few to tell which settings mattered.")
    return " ".join(sentences)


def disguises(found: Sequence[Json]) -> str:
    worst = min(found, key=lambda each: each["unchanged"]["value"])
    kept = worst["unchanged"]
    if kept["hits"] == kept["rows"]:
        return "No disguise changed an answer, on the few dev posts that were tried."
    verdict = "Yes" if kept["interval"][1] < 0.9 else "Now and then"
    return (
        f"{verdict}: the worst disguise, “{worst['disguise']}”, changes the answer for "
        f"{kept['rows'] - kept['hits']:,} of {counted(kept['rows'], 'dev post')}."
    )


def columns(task: TaskResults) -> str:
    """What each of the training table's columns was used as."""
    roles = [
        f"{role.capitalize()}: {listed(f'“{name[:50]}”' for name in names)}."
        for role, names in task.get("columns", {}).items()
        if names
    ]
    return " ".join(roles)


def changes(found: Json) -> str:
    sentences = [
        f"Since the last run on other data, the task has gained {counted(found['added'], 'row')} and lost "
        f"{found['removed']:,}, and the labels of {found['relabelled']:,} have changed.",
    ]
    for key, what in (("new_classes", "new"), ("lost_classes", "gone")):
        if found[key]:
            sentences.append(f"These classes are {what}: {listed(found[key])}.")
    if (test := found["test"])["before"]:
        sentences.append(
            f"Test keeps {test['kept']:,} of its {counted(test['before'], 'earlier row')}, and has "
            f"{test['now'] - test['kept']:,} more."
        )
        if not test["before"] == test["kept"] == test["now"]:
            sentences.append(
                "The two runs' scores are therefore on different rows, and are not comparable. "
                "`study evaluate --against` compares two models on the same rows."
            )
    return " ".join(sentences)

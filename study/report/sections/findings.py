"""What the curves, the ablation, the search and the changes in the data show."""

from collections.abc import Sequence

from study.analysis.results import (
    AblationResults,
    Changes,
    Disguise,
    Distillation,
    Rate,
    Replicates,
    SearchResults,
    SizeCurve,
    TaskResults,
)
from study.analysis.sections.ablation import CAUSES
from study.core.points import Points
from study.data.names import join_names, pluralize
from study.report.cells import in_points

FEWEST_DISGUISED = 20  # posts, to judge a disguise by
ROBUST = 0.9  # the share of answers that must outlast it


def duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return pluralize(max(round(seconds), 1), "second")


def distillation(found: Distillation) -> str:
    extra = f" and {pluralize(found['unlabelled'], 'unlabelled post')}" if found["unlabelled"] else ""
    sentences = [f"The student learnt the answers of {found['teacher']} on the training posts{extra}."]
    for split, gains in found["gains"].items():
        own, taught = Points(gains["student"], signed=True), Points(gains["teacher"], signed=True)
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


def stability(family: str, curve: SizeCurve) -> str:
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


def source(ablation: AblationResults) -> str:
    if not (found := ablation["source"]):
        return (
            "These arms can't tell, as that takes two which each vary a different source. Add `head`, "
            "`order` and `split-alone` to `ablation.arms`, and `study ablate` trains them."
        )
    leader, gain = CAUSES[found["leader"]], ablation["arms"][found["leader"]]["dev"]["gain"]
    if found["main"]:
        verdict = f"The gain comes mainly from {leader}: varying only that gives {in_points(gain)} on dev."
    elif gain["value"] <= 0:
        verdict = "No source of randomness gives a gain on dev by itself."
    else:
        rivals = " or from ".join(CAUSES[arm] for arm in found["tied"])
        verdict = (
            f"The sources of the gain can't be told apart. Varying only {leader} gives most on dev, "
            f"{in_points(gain)}, but that is within noise of the gain from {rivals}. "
            "More dev posts or a larger `ablation.members` could settle it."
        )
    untested = [
        f"To test {CAUSES[arm]} too, train the arm `{arm}` of `ablation.arms`." for arm in found["untested"]
    ]
    return " ".join([verdict, *untested])


def replicates(check: Replicates) -> str:
    if check["agree"]:
        return "The replicates with identical seeds agree, so the seeds account for all the randomness."
    return (
        "The replicates with identical seeds do not agree: probabilities differ by up to "
        f"{check['largest_difference']:.2g}, and {Points(check['flips'])}% of dev labels differ. Something "
        "besides the seeds varies, such as the hardware or the threads, and every arm's gain includes it."
    )


def search(family: str, outcome: SearchResults) -> str:
    sentences = [f"The search for {family} ran {pluralize(len(outcome['trials']), 'trial')}."]
    if outcome["noise_sd"] is None:
        sentences.append("With one seed a trial, the settings' effect can't be told from seed noise.")
    elif outcome["trial_sd"] is not None:
        sentences.append(
            f"Their dev scores vary by {Points(outcome['trial_sd'])} points (one standard deviation), "
            f"where seed noise alone would give {Points(outcome['noise_sd'])}."
        )
    best, starting = (outcome["confirmation_means"].get(side) for side in ("best", "spec"))
    if best is not None and starting is not None:
        sentences.append(
            f"On fresh seeds, trial {outcome['best']} scored {Points(best)} and the starting "
            f"settings {Points(starting)}."
        )
    if not outcome["importances"]:
        sentences.append("The trials are too few to tell which settings mattered.")
    return " ".join(sentences)


def disguises(found: Sequence[Disguise]) -> str:
    """Say whether a disguise fools the system. One that fits only a few posts is no evidence."""
    rates = {each["disguise"]: each["unchanged"] for each in found}
    tested = {name: kept for name, kept in rates.items() if kept["rows"] >= FEWEST_DISGUISED}
    few = join_names(
        f"“{name}” ({pluralize(kept['rows'], 'post')})" for name, kept in rates.items() if name not in tested
    )
    if not tested:
        return f"That can't be told, as too few dev posts could be disguised: {few}."
    name, kept = min(tested.items(), key=lambda pair: pair[1]["value"])
    if kept["hits"] == kept["rows"]:
        counts = " to ".join(
            dict.fromkeys(str(end(each["rows"] for each in tested.values())) for end in (min, max))
        )
        verdict = f"Not on these posts: no disguise that was tried on {counts} dev posts changed an answer."
    else:
        answer = "Yes" if _is_fooled(kept) else "Now and then"
        changed = f"{kept['rows'] - kept['hits']:,} of {pluralize(kept['rows'], 'dev post')}"
        verdict = f"{answer}: the worst disguise, “{name}”, changes the answer for {changed}."
    return f"{verdict} Too few posts could be tried to judge {few}." if few else verdict


def fooled(found: Sequence[Disguise]) -> str:
    """Count the disguises that change many answers, beyond noise."""
    if not (count := sum(_is_fooled(each["unchanged"]) for each in found)):
        return ""
    return (
        f"Over {1 - ROBUST:.0%} of its answers change under {count} of {pluralize(len(found), 'disguise')}."
    )


def _is_fooled(kept: Rate) -> bool:
    return kept["rows"] >= FEWEST_DISGUISED and kept["interval"][1] < ROBUST


def posts(task: TaskResults) -> str:
    """Count the posts of each split. Under cross-fitting, dev is training posts, so they count once."""
    parts = {split: pluralize(rows, f"{split} post") for split, rows in task["rows"].items()}
    if task["cross_fitted"]:
        train, dev = task["rows"]["train"], task["rows"]["dev"]
        which = "each" if dev == train else f"{dev:,} of them"
        parts["train"] = f"{pluralize(train, 'post')}, {which} predicted out of fold"
        del parts["dev"]
    return " · ".join(parts.values())


def columns(task: TaskResults) -> str:
    """Say what each of the training table's columns was used as."""
    roles = [
        f"{role.capitalize()}: {join_names(f'“{name[:50]}”' for name in names)}."
        for role, names in task["columns"].items()
        if names
    ]
    return " ".join(roles)


def changes(found: Changes) -> str:
    sentences = [
        f"Since the last run on other data, the task has gained {pluralize(found['added'], 'row')} and lost "
        f"{found['removed']:,}, and the labels of {found['relabelled']:,} have changed.",
    ]
    for what, classes in {"new": found["new_classes"], "gone": found["lost_classes"]}.items():
        if classes:
            sentences.append(f"These classes are {what}: {join_names(classes)}.")
    if (test := found["test"])["before"]:
        sentences.append(
            f"Test keeps {test['kept']:,} of its {pluralize(test['before'], 'earlier row')}, and has "
            f"{test['now'] - test['kept']:,} more."
        )
        if not test["before"] == test["kept"] == test["now"]:
            sentences.append(
                "The two runs' scores are therefore on different rows, and are not comparable. "
                "`study evaluate --against` compares two models on the same rows."
            )
    return " ".join(sentences)

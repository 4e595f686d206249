"""What the curves, the ablation, the search and the operating point show, in plain words."""

from study.analysis.ablation import SOURCES
from study.data.names import counted
from study.report.cells import Json, Points


def duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return counted(max(round(seconds), 1), "second")


def in_points(difference: Json) -> str:
    shown = Points(difference["value"], difference["interval"], signed=True)
    return f"{shown.figure} points ({shown.bounds})"


def enough(family: str, curve: Json) -> str:
    smallest, largest = curve["enough"], curve["sizes"][-1]
    if not smallest["gain"]:
        return f"On dev, bags of up to {largest} {family} members do no better than the mean single one."
    seconds = smallest["train_seconds"]
    cost = "" if seconds is None else f", for {duration(seconds)} of training"
    sentence = (
        f"On dev, the bag of {curve['pool']} {family} members scores {in_points(curve['dev']['gain'])} "
        f"against its mean single member. A bag of {smallest['size']} gets {smallest['share']:.0%} of the "
        f"gain that the size curve reaches{cost}."
    )
    if not smallest["still_rising"]:
        return sentence
    if largest < curve["pool"] and smallest["size"] <= curve["half"]:
        return f"{sentence} The curve still rises: raise analysis.max_size to see where it levels off."
    return (
        f"{sentence} It still rises at half the pool, so the pool is too small to tell where it levels off."
    )


def distillation(found: Json) -> str:
    extra = f" and {counted(found['unlabelled'], 'unlabelled post')}" * bool(found["unlabelled"])
    sentences = [f"The student learnt the answers of {found['teacher']} on the training posts{extra}."]
    for split, gains in found["gains"].items():
        own, taught = (Points(gains[name], signed=True) for name in ("student", "teacher"))
        sentences.append(
            f"On {split} it scores {own} points against {found['single']} and its teacher {taught}, so "
            f"{_share_kept(gains['kept'])}."
        )
    student, teacher = (found["rows_per_second"][name] for name in ("student", "teacher"))
    return " ".join(
        [*sentences, f"It predicts {student:,.0f} posts a second, and its teacher {teacher:,.0f}."]
    )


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


def operating_point(point: Json) -> str:
    return " ".join(filter(None, [point["problem"] or _target(point), _review(point)]))


def _target(point: Json) -> str:
    if point["label"] is None:
        return ""
    measure = "precision" if point["precision"] else "recall"
    aim = f"{Points(point[measure])}% {measure} on “{point['label']}”"
    if not point["reached"]:
        best = (
            f"the best is {Points(point['best_precision'])}%"
            if point["best_precision"]
            else "it has no such post"
        )
        return f"Dev could not reach {aim} ({best}), so the system gives the likeliest label."
    sentence = f"Dev reaches {aim} by giving that label from a probability of {point['threshold']:.3f}."
    if not point["test"]:
        return f"{sentence} Test was not scored, so it is unchecked."
    held = point["test"][measure]
    verdict = (
        "held"
        if held["value"] >= point[measure]
        else "fell short, though within noise"
        if held["interval"][1] >= point[measure]
        else "did not hold"
    )
    result = Points(held["value"], held["interval"])
    return f"{sentence} On test it {verdict}: {measure} is {result.figure}% ({result.bounds})."


def _review(point: Json) -> str:
    if point["review"] is None:
        return ""
    split = "test" if point["test"] else "dev"
    caught = point[split]["errors_caught"]
    return (
        f"The rule that sends up to {Points(point['review'])}% of dev to review, least certain first, sends "
        f"{Points(point[split]['reviewed'])}% of {split}"
        + ("." if caught is None else f" and catches {Points(caught)}% of its errors.")
    )

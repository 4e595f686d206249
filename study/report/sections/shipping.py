"""What it takes to serve a model, in words for the terminal, the page and the card."""

from study.analysis.results import ChosenResults, Exported, Int8Change, TaskResults, has_choice
from study.core.metrics import METRIC_TITLES
from study.data.names import join_names
from study.report.sections.served import headline, headline_score

FORMS = {
    (True, True): "as an ONNX model in int8",
    (True, False): "as an ONNX model",
    (False, True): "in int8",
    (False, False): "in float32",
}  # by `onnx` and `int8`


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.{0 if size >= 1e7 else 1}f} MB"


def milliseconds(ms: float) -> str:
    return f"{ms:,.{0 if ms >= 10 else 1}f} ms"


def exported(task: TaskResults) -> Exported | None:
    """Return the measurements of the model that is exported, if there are any."""
    found = task.get("shipping")
    return found["systems"].get(found["picked"] or "") if found else None


def other_system(task: ChosenResults) -> str:
    """Say so if the export is not the chosen system."""
    if not (found := task.get("shipping")) or (picked := found["picked"]) == task["chosen"]:
        return ""
    if not picked:
        return "No system is within the export's limits."
    return (
        f"The export and its cost are those of {picked}, which {_scores(task, picked)}."
        if exported(task)
        else ""
    )


def serving(task: ChosenResults) -> list[str]:
    """Return paragraphs on the exported model's form, and on the best small one."""
    if not (model := exported(task)):
        return []
    form = f"It is exported {FORMS[model['onnx'], model['int8']]}, and was timed on the machine that made it."
    changes = " ".join([form, *about_form({**model, "passed_over": []})])
    return list(filter(None, [changes, small_model(task, task["shipping"]["picked"] or "")]))


def what_it_takes(model: Exported, subject: str) -> str:
    size = f"{subject} takes {megabytes(model['bytes'])}, {FORMS[model['onnx'], model['int8']]}."
    if not (running := model["running"]):
        return size
    median, slow = milliseconds(running["ms"]), milliseconds(running["slow_ms"])
    return (
        f"{size} It needs {megabytes(running['memory'])} of memory. On the machine that made it, its latency "
        f"is {median} for a post of median length and {slow} at the 95th percentile."
    )


def about_form(model: Exported) -> list[str]:
    """Say why the model is no smaller, and what an upgrade or int8 has changed."""
    reasons = list(model["passed_over"])
    if upgraded := model.get("upgraded"):
        reasons.append(
            f"An earlier release trained {join_names(upgraded)}. This model leaves out their terms of single "
            "posts and reads long posts by today's rule, so some answers differ from those that were scored."
        )
    if not (changes := model["int8_changes"]):
        return reasons
    said = f"With int8 encoders, the answers to {' and '.join(map(_changed, changes))} change."
    if model["scored_in_int8"]:
        return [*reasons, said, "The test scores count those changes."]
    return [*reasons, said, "The scores are from before the conversion."]


def small_model(task: ChosenResults, beside: str) -> str:
    small, shipped = task["choice"]["small"], task.get("shipping")
    if not small or not shipped or (name := small["system"]) == beside:
        return ""
    return (
        f"The best small model is {name}, which {_scores(task, name)}. "
        f"{what_it_takes(shipped['systems'][name], 'It')} "
        f"To get it, set export.max_size to {small['max_size'] / 1e6:.0f}MB."
    )


def trimming(task: TaskResults) -> str:
    if not has_choice(task) or not (trimmed := task["choice"]["trimmed"]):
        return ""
    families = join_names(
        f"{name} ({weight:.0%} of the weight)" for name, weight in trimmed["weights"].items()
    )
    return (
        f"The chosen system is {trimmed['system']} without {families}. That saves about "
        f"{megabytes(trimmed['bytes'])}, and dev can't show that it scores less."
    )


def _scores(task: ChosenResults, name: str) -> str:
    split, score = headline(task, name)[0], headline_score(task, name)
    return f"scores {score.figure} {METRIC_TITLES[task['metric']]} on {split}"


def _changed(change: Int8Change) -> str:
    return f"{change['changed']:,} of {change['rows']:,} {change['posts']} posts"

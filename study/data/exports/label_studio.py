"""Label Studio's exports: JSON has a task for each post, and CSV and JSON-MIN a row for each annotation."""

from typing import Any

import pandas as pd

from study.data.exports.labelling import POST_FIELDS, QUESTION
from study.data.exports.shape import Annotation, Export, Post, Record
from study.data.names import words_in

DATA, ANSWERS = "data.", "annotations."  # before the names of a task's own fields, and of its questions
FLAT_COLUMNS = frozenset({"annotator", "annotation_id", "lead_time"})


def read_post(task: Record) -> Post | None:
    """Read a task. Predictions and drafts are no votes, and ground truth overrules the other annotations."""
    annotations = task.get("annotations")
    if not (isinstance(task.get("data"), dict) and isinstance(annotations, list)):
        return None
    if not all(isinstance(each, dict) and "result" in each for each in annotations):
        return None
    has_truth = any(each.get("ground_truth") and not _fault(each) for each in annotations)
    kept, left_out = [], []
    for annotation in annotations:
        is_overruled = has_truth and not annotation.get("ground_truth")
        if fault := _fault(annotation) or (is_overruled and "overruled annotation"):
            left_out.append(fault)
            continue
        answers = {}
        for result in annotation["result"] or []:
            if (labels := _labels(result)) is None:
                left_out.append("span or free-text answer")
            else:
                answers[f"{ANSWERS}{result.get('from_name', 'choices')}"] = labels
        kept.append(Annotation(_name(annotation.get("completed_by")), answers, is_whole=True))
    fields: Record = {key: task[key] for key in ("id", "split") if key in task}
    fields |= {DATA + key: value for key, value in task["data"].items()}
    return Post(fields, kept, left_out)


def describe(table: pd.DataFrame, label: str | None) -> Export | None:
    """Find the posts of tasks that this product wrote. In a flat export, a blank is a vote for no label."""
    columns = {"_".join(words_in(name)): name for name in table}
    text = tuple(columns[name] for key in POST_FIELDS for name in (f"data_{key}", key) if name in columns)
    is_flat = FLAT_COLUMNS.issubset(columns)
    question = columns.get(QUESTION, QUESTION) if is_flat else ANSWERS + QUESTION
    export = Export(text, (question,)) if text else None
    if not (label and is_flat):
        return export
    is_unticked = table[label].eq("") & table[columns["annotation_id"]].ne("")
    return (export or Export())._replace(labels=table[label].mask(is_unticked, "[]"))


def _fault(annotation: Record) -> str | None:
    if annotation.get("was_cancelled"):
        return "cancelled annotation"
    return "rejected annotation" if annotation.get("last_action") == "rejected" else None


def _labels(result: Any) -> list[Any] | None:
    """Return the labels that a result gives to the whole post, or None if it is of another kind."""
    match result:
        case {"value": {"start": _}}:
            return None
        case {"value": {"choices": list(choices)}}:
            return choices
        case {"value": {"taxonomy": list(paths)}} if all(isinstance(path, list) for path in paths):
            return ["/".join(map(str, path)) for path in paths]
        case {"value": {"rating": int(rating)}}:
            return [rating]
    return None


def _name(annotator: Any) -> Any:
    return annotator.get("email") or annotator.get("id") if isinstance(annotator, dict) else annotator

"""A task of Label Studio's JSON export as one row, with a column of votes for each question that it asks."""

from collections import defaultdict
from typing import Any

from study.data.tables.cells import Record

ANNOTATIONS = "annotations"
VOTES = r'\[\{"annotator": '  # how a cell of such a column starts


def is_task(record: Record) -> bool:
    annotations = record.get(ANNOTATIONS)
    return (
        isinstance(record.get("data"), dict)
        and isinstance(annotations, list)
        and all(isinstance(each, dict) and "result" in each for each in annotations)
    )


def task_row(task: Record) -> Record:
    """Flatten a task to a row. Predictions, drafts and cancelled annotations don't count as votes."""
    votes = defaultdict(list)
    for annotation in task[ANNOTATIONS]:
        for result in [] if annotation.get("was_cancelled") else annotation["result"] or []:
            match result:
                # Choices with a start belong to a span, and not to the post.
                case {"value": {"choices": list(choices)} as value} if "start" not in value:
                    vote = {"annotator": _name(annotation.get("completed_by")), "choices": choices}
                    votes[f"{ANNOTATIONS}.{result.get('from_name', 'choices')}"].append(vote)
    fields = {f"data.{key}": value for key, value in task["data"].items()}
    return {key: task[key] for key in ("id", "split") if key in task} | fields | votes


def cancelled(task: Record) -> int:
    return sum(bool(annotation.get("was_cancelled")) for annotation in task[ANNOTATIONS])


def _name(annotator: Any) -> Any:
    return annotator.get("email") or annotator.get("id") if isinstance(annotator, dict) else annotator

"""Label Studio's tasks, predictions and labelling config. It imports only the standard library."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

POST_FIELDS = ("study_context", "study_text")  # a task's keys for a pair's first text, and for the post
QUESTION, POST = "label", "post"  # the names of the config's Choices and Text tags


def prediction_result(
    labels: Sequence[str], from_name: str = QUESTION, to_name: str = POST
) -> list[dict[str, Any]]:
    """Return the `result` of a prediction that ticks these labels. With no label, it is empty."""
    result = {"from_name": from_name, "to_name": to_name, "type": "choices"}
    return [result | {"value": {"choices": list(labels)}}] if labels else []


def task(
    texts: Sequence[str], fields: Mapping[str, Any], labels: Sequence[str], score: float
) -> dict[str, Any]:
    """Return the task of one text or a pair, with a model's labels as its prediction."""
    prediction = {"model_version": "study", "score": score, "result": prediction_result(labels)}
    others = {key: value for key, value in fields.items() if key not in POST_FIELDS}
    posts = dict(zip(POST_FIELDS[-len(texts) :], texts, strict=True))
    return {"data": posts | others, "predictions": [prediction]}


def config(labels: Sequence[str], multilabel: bool, is_pair: bool) -> str:
    """Return the labelling config that shows a task's post and offers the labels."""
    view = Element("View")
    if is_pair:
        SubElement(view, "Text", name="context", value=f"${POST_FIELDS[0]}")
    SubElement(view, "Text", name=POST, value=f"${POST_FIELDS[1]}")
    kind = {"choice": "multiple"} if multilabel else {"choice": "single", "required": "true"}
    choices = SubElement(view, "Choices", {"name": QUESTION, "toName": POST} | kind)
    for label in labels:
        # Label Studio takes $name in a value for a task's field, and stores the alias where there is one.
        shown = label.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
        SubElement(choices, "Choice", {"value": shown} | ({} if shown == label else {"alias": label}))
    indent(view)
    return tostring(view, "unicode") + "\n"

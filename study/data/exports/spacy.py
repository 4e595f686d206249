"""spaCy's examples for a text categorizer. Their `cats` become flags, such as {"GOOD": 1, "BAD": 0}."""

from typing import Any

from study.data.exports.shape import Post, Record


def read_post(record: Record) -> Post | None:
    """Read a record whose `cats` list each label with its value."""
    cats = record.get("cats")
    if not (cats and isinstance(cats, list)):
        return None
    if not all(isinstance(each, dict) and {"label", "value"} <= each.keys() for each in cats):
        return None
    return Post(record | {"cats": {str(each["label"]): each["value"] for each in cats}})


def as_record(item: Any) -> Any:
    """Return the record of a pair of a text and its annotations, and any other item as it is."""
    match item:
        case [str(text), {"cats": cats}]:
            return {"text": text, "cats": cats}
    return item

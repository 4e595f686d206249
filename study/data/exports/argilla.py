"""Argilla's records: nested, or flattened as on the Hugging Face Hub. Suggestions are no votes."""

from typing import Any

from study.data.exports.shape import Annotation, Post, Record

USERS = ".responses.users"


def read_post(record: Record) -> Post | None:
    """Read a record. Only the flattened form says whether a response was submitted."""
    if isinstance(record.get("fields"), dict) and isinstance(record.get("responses"), dict):
        fields: Record = {key: record[key] for key in ("id", "split", "suggestions") if key in record}
        for part in filter(lambda part: isinstance(record.get(part), dict), ("fields", "metadata")):
            fields |= {f"{part}.{key}": value for key, value in record[part].items()}
        responses = [
            (each.get("user_id"), f"responses.{question}", each.get("value"), each.get("status"))
            for question, given in record["responses"].items()
            for each in _as_list(given)
            if isinstance(each, dict)
        ]
    elif questions := [key.removesuffix(".users") for key in record if key.endswith(USERS)]:
        fields = {key: value for key, value in record.items() if not key.startswith(tuple(questions))}
        responses = []
        for name in questions:
            users, values, states = (_as_list(record.get(name + end)) for end in (".users", "", ".status"))
            responses += zip(users, [name] * len(users), values, states or [None] * len(users), strict=False)
    else:
        return None
    kept, left_out = [], []
    for user, question, value, status in responses:
        if status in ("draft", "discarded"):
            left_out.append(f"{status} response")
        elif any(isinstance(each, dict) for each in _as_list(value)):
            left_out.append("span or ranking answer")
        elif value is not None:
            kept.append(Annotation(user, {question: _as_list(value)}))
    return Post(fields, kept, left_out)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]

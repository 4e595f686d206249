"""Chats for fine-tuning a language model. The user's last turn is the post, and the reply is its label."""

from typing import Any

import pandas as pd

from study.data.exports.shape import Export, Post, Record
from study.data.names import TEXT_NAMES, is_label, words_in

POST, REPLY = "messages.user", "messages.assistant"


def read_post(record: Record) -> Post | None:
    """Read a chat, unless the record also has its post in a field of its own."""
    turns = record.get("messages")
    if not isinstance(turns, list) or not all(isinstance(turn, dict) and "role" in turn for turn in turns):
        return None
    asked = [at for at, turn in enumerate(turns) if turn["role"] == "user"]
    if not asked or any(words_in(key)[-1:] == [name] for key in record for name in (*TEXT_NAMES, "prompt")):
        return None
    replies = [_text(turn) for turn in turns[asked[-1] :] if turn["role"] == "assistant"]
    fields = {key: value for key, value in record.items() if key != "messages"}
    fields |= {POST: _text(turns[asked[-1]]), REPLY: "".join(replies[-1:]).strip()}
    return Post(fields, left_out=["earlier turn"] * (asked[-1] - asked[0]))


def describe(table: pd.DataFrame, label: str | None) -> Export | None:
    """Take the reply for the label, unless the records have labels of their own."""
    return Export((POST,), tuple(filter(is_label, table)) or (REPLY,)) if POST in table else None


def _text(turn: Any) -> str:
    match turn.get("content"):
        case list(parts):
            return "\n".join(str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part)
        case content:
            return "" if content is None else str(content)

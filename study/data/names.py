"""How the names of columns and labels are compared, and the names that columns usually have."""

import re
from collections.abc import Iterable

from study.core.spelling import casefold

TEXT_NAMES = frozenset(
    {"text", "body", "comment", "content", "message", "post", "review", "sentence", "tweet"}
)
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "classification", "decision", "gold", "target", "verdict"}
)
FAMILIAR_NAMES = TEXT_NAMES | LABEL_NAMES | {"id"}
CHOICE_NAMES = frozenset({"cats", "accept", "choices"})  # where annotation tools put the label
CONTEXT_WORDS = frozenset({"parent", "context", "previous", "prev"})
LABEL_WORDS = LABEL_NAMES - {"gold", "target"}  # those two as often mean a checked part, and a victim
QUALIFIERS = frozenset({"final", "gold", "true", "correct", "majority", "consensus", "human", "name", "id"})
GUESS_WORDS = frozenset({"predicted", "pred", "prediction", "model", "auto", "old", "previous", "suggested"})
GROUP_WORDS = frozenset(
    {"thread", "conversation", "conv", "dialog", "dialogue"}
    | {"author", "user", "username", "account", "speaker"}
)
ANNOTATOR_WORDS = frozenset({"annotator", "rater", "labeler", "labeller", "coder", "worker"})
KEY_WORDS = frozenset({"id", "str", "no", "number", "name", "screen", "handle"})
DETAIL_WORDS = frozenset(
    {"verified", "edited", "deleted", "pinned", "truncated", "reviewed", "checked"}
    | {"retweet", "retweeted", "reply", "quote", "media", "url", "link", "image"}
)
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
HELD_OUT_WORDS = frozenset({"eval", "evaluation", "holdout", "heldout", "held", "unseen"})
MOST_LISTED = 20


def words_in(name: str) -> list[str]:
    """Split a column's name, such as `thread_id` or `threadId`, into case-folded words."""
    return re.findall(r"[^\W_]+", casefold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def split_named(cell: str) -> str | None:
    return SPLITS.get(casefold(cell).removesuffix("set").rstrip(" ._-"))


def split_in(name: str) -> str | None:
    """Return the one split that a file's name or a key mentions, as `eng_train` and `test2` do."""
    splits = {split_named(word) for word in _words_without_digits(name)} - {None}
    return splits.pop() if len(splits) == 1 else None


def is_held_out(name: str) -> bool:
    return split_in(name) in ("dev", "test") or not HELD_OUT_WORDS.isdisjoint(_words_without_digits(name))


def _words_without_digits(name: str) -> list[str]:
    return words_in(re.sub(r"\d", " ", name))


def is_label(name: str) -> bool:
    """Return whether it names labels, as `verdict` and `label_final` do, but not `predicted_label`."""
    words = [word for word in words_in(name) if word not in QUALIFIERS]
    if not words or GUESS_WORDS & {*words}:
        return False
    return name in CHOICE_NAMES or words == ["class"] or words[-1] in LABEL_WORDS - {"class"}


def is_group(name: str) -> bool:
    return _has_only(name.removeprefix("data."), GROUP_WORDS)


def is_annotator(name: str) -> bool:
    return _has_only(name, ANNOTATOR_WORDS)


def are_raters(names: Iterable[str]) -> bool:
    """Return whether each name is that of one annotator among several, as `rater1` and `coder_b` are."""
    return all(not ANNOTATOR_WORDS.isdisjoint(_words_without_digits(name)) for name in names)


def _has_only(name: str, kind: frozenset[str]) -> bool:
    words = {word.removesuffix("id") for word in words_in(name) if word not in KEY_WORDS}
    return bool(words) and words <= kind


def is_id(name: str) -> bool:
    return "id" in words_in(name) and not is_label(name)


def is_detail(name: str) -> bool:
    """Return whether it names a fact about a post that a platform records, and not a judgement of it."""
    return not DETAIL_WORDS.isdisjoint(words_in(name))


def join_names(names: Iterable[str]) -> str:
    """Join names for a message, which stays short however many and long they are."""
    names = list(names)
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(name[:60] for name in names[:MOST_LISTED]) + more


def join_quoted(names: Iterable[str]) -> str:
    return join_names(f'"{name}"' for name in names)


def pluralize(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

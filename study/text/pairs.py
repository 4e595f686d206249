"""A pair of texts, such as a parent and its reply, travels as one string with a joint between the two."""

from collections.abc import Sequence

JOINT = "\ufdd0"  # a noncharacter, which Unicode keeps for a program's own use


def joined(*texts: str) -> str:
    """One text, or a pair. Whatever a post spells, it can't pass for two."""
    return JOINT.join(text.replace(JOINT, " ") for text in texts)


def parts(post: str) -> list[str]:
    return post.split(JOINT)


def has_text(post: str) -> bool:
    return bool(post.replace(JOINT, "").strip())


def shown(post: str) -> str:
    return post.replace(JOINT, "\n↳ ")


def cut(tokens: Sequence[int], is_marker: Sequence[int], first: int, most: int) -> list[int]:
    """At most `most` of a pair's tokens. The first text has `first` of them, and loses its end first."""
    own = [at for at, marker in enumerate(is_marker) if not marker]
    dropped = set([*reversed(own[:first]), *reversed(own[first:])][: max(len(tokens) - most, 0)])
    return [token for at, token in enumerate(tokens) if at not in dropped]

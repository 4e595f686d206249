"""A pair of texts, such as a parent and its reply, is held as one string with `JOINT` between the two."""

from collections.abc import Sequence

JOINT = "\ufdd0"  # a noncharacter, which Unicode keeps for a program's own use


def joined(*texts: str) -> str:
    """Join one text or a pair into a post. A `JOINT` in a text becomes a space, so it can't pass for two."""
    return JOINT.join(text.replace(JOINT, " ") for text in texts)


def parts(post: str) -> list[str]:
    return post.split(JOINT)


def has_text(post: str) -> bool:
    return bool(post.replace(JOINT, "").strip())


def shown(post: str) -> str:
    return post.replace(JOINT, "\n↳ ")


def cut(tokens: Sequence[int], is_marker: Sequence[int], first: int, most: int) -> list[int]:
    """Truncate a pair to `most` tokens. The first text, which has `first` of them, loses its end first."""
    content = [at for at, marker in enumerate(is_marker) if not marker]
    dropped = set([*reversed(content[:first]), *reversed(content[first:])][: max(len(tokens) - most, 0)])
    return [token for at, token in enumerate(tokens) if at not in dropped]

"""A spec's YAML, with names as they were typed, and of a size that can't hang a command."""

import re
from collections.abc import Iterator
from typing import IO, Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from study.spec.limits import DEEPEST, LARGEST, LimitError

# YAML alone would read the label 01 as 1, the column No as false, and the revision 1.10 as 1.1.
COLUMN_KEYS = {"text", "label", "labels", "id", "group", "split", "date", "slices", "sheet"}
MARKED_KEYS = ("label_separator", "blank_label", "harmless")  # whose values may hold YAML's own marks
TEXT_KEYS = COLUMN_KEYS | {
    *("name", "description", "family", "families", "system", "alias", "encoder", "revision"),
    *("path", "train", "dev", "test", "unlabelled", "vectors", "encoding", "separator"),
    *("must_pass", "rules", "term", "post", *MARKED_KEYS),
}
POSITION = re.compile(r"[1-9][0-9]{0,8}")
NULLS = ("", "~", "null", "Null", "NULL")
TAG = "tag:yaml.org,2002:"


def parse(source: str | IO[bytes], key: str = "") -> Any:
    """Parse a whole spec, or the value of one key."""
    if (
        key in (*COLUMN_KEYS, *MARKED_KEYS)
        and isinstance(source, str)
        and not re.match(r"""\s*['"\[]""", source)
    ):
        text = source.strip()  # it may hold YAML's own marks, as #1 and >50K do
        return None if text in NULLS else int(text) if POSITION.fullmatch(text) else text
    loader = _Loader(source)
    try:
        root = loader.get_single_node()
    except (ValueError, OverflowError) as error:  # an escape that is no character
        raise yaml.MarkedYAMLError(problem=str(error), problem_mark=loader.get_mark()) from None
    if root is None:
        return None
    _check_size(root)
    return loader.construct_document(_as_typed(root, key))


class _Loader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        _check_depth(self.depth)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if not isinstance(key, ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be a name", problem_mark=key.start_mark)
            if key.value in seen:  # YAML's own loader lets it silently replace the first
                raise yaml.MarkedYAMLError(problem=f'"{key.value}" is repeated', problem_mark=key.start_mark)
            seen.add(key.value)
        return node

    def construct_mapping(self, node: MappingNode, deep: bool = False) -> dict[Any, Any]:
        if isinstance(node, MappingNode):  # a tag can call anything a mapping
            self.flatten_mapping(node)
            node.value = [(_text(key), _as_typed(value, key.value)) for key, value in node.value]
        return super().construct_mapping(node, deep)

    def construct_object(self, node: Node, deep: bool = False) -> Any:
        """Keep as text what only looks like a date or a number. Validation says if the key needs more."""
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):
            return node.value


def _as_typed(node: Node, key: str) -> Node:
    """Return the node with its names as typed. It is a copy, as an alias may share it with another key."""

    def name(item: Node) -> Node:
        if not isinstance(item, ScalarNode) or item.tag == f"{TAG}null":
            return item
        return item if key in COLUMN_KEYS and POSITION.fullmatch(item.value) else _text(item)

    if key == "label_map" and isinstance(node, MappingNode):
        return MappingNode(node.tag, [(label, _as_typed(classes, "name")) for label, classes in node.value])
    if key not in TEXT_KEYS:
        return node
    return (
        SequenceNode(node.tag, list(map(name, node.value))) if isinstance(node, SequenceNode) else name(node)
    )


def _text(node: ScalarNode) -> ScalarNode:
    return ScalarNode(f"{TAG}str", node.value)


def _check_size(root: Node) -> None:
    """Refuse a document that would be too large with every alias written out."""
    total = 0
    for size in _sizes(root, 0):
        if (total := total + size) > LARGEST:
            raise LimitError(
                f"it has over {LARGEST:,} characters with its aliases written out. Split the spec."
            )


def _sizes(node: Node, depth: int) -> Iterator[int]:
    _check_depth(depth)
    if isinstance(node, ScalarNode):
        yield 1 + len(node.value)
        return
    yield 1
    for entry in node.value:
        for child in entry if isinstance(node, MappingNode) else [entry]:
            yield from _sizes(child, depth + 1)


def _check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise LimitError(f"it is nested over {DEEPEST} levels deep. Check its brackets and aliases.")

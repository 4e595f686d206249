"""A family's members, which read the same passages in turn and so share a trunk's pass over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from study.core.metrics import Flags
from study.members.base import Member
from study.members.rows import Outputs, SplitPosts


class BagOutputs(NamedTuple):
    """What a bag gives for some passages, or for some posts."""

    members: list[Outputs]
    is_truncated: Flags


@dataclass(frozen=True)
class Bag:
    """Members that split posts alike. A caller with other work may take `predict`'s three steps itself."""

    members: Sequence[Member[Any]]

    def predict(self, texts: Sequence[str]) -> BagOutputs:
        posts = self.split(texts)
        return self.pool(posts, [self.read(posts.passages)])

    def split(self, texts: Sequence[str]) -> SplitPosts:
        return self.members[0].split_posts(texts)

    def read(self, passages: list[str]) -> BagOutputs:
        outputs = [member.read(passages) for member in self.members]
        return BagOutputs(outputs, np.array(self.members[0].overflows(passages), bool))

    def pool(self, posts: SplitPosts, parts: Sequence[BagOutputs]) -> BagOutputs:
        """Return the posts' outputs, given what `read` gave for each part of their passages, in order."""
        by_member = zip(self.members, zip(*(part.members for part in parts), strict=True), strict=True)
        outputs = [member.pool(posts, Outputs.joined(own)) for member, own in by_member]
        return BagOutputs(outputs, posts.is_truncated(list(chain(*(part.is_truncated for part in parts)))))

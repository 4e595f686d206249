"""Bringing a member of format 7 or earlier into a new model, which must leak no post and hide no abuse."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from study.core.files import copy_contents
from study.members.base import HEADER
from study.members.kinds import KINDS, described_member, load_member
from study.text.passages import Passages


def upgrade(source: Path, target: Path, posts: Sequence[str], passages: Passages | None) -> bool:
    """Write the member without the terms of single posts and with today's passages, if that changes it."""
    member = described_member(source)
    has_forgotten = KINDS[member.family.kind].has_vocabulary and (member := load_member(source)).forget(posts)
    if not has_forgotten and not (passages and passages.rule == "sentences"):
        return False
    copy_contents(source, target)
    if has_forgotten:
        member.save(target)
    if passages:
        header = json.loads((target / HEADER).read_bytes()) | {"passages": asdict(passages)}
        (target / HEADER).write_text(json.dumps(header, indent=2))
    return True

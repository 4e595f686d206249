"""Bringing a member of format 7 or earlier into a new model, which must leak no post and hide no abuse."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from study.core.files import copy_contents
from study.members.base import HEADER
from study.members.kinds import described_member, load_member
from study.text.passages import Passages


def upgrade(source: Path, target: Path, posts: Sequence[str], passages: Passages | None) -> bool:
    """Write the member without local paths or the terms of single posts, and with today's passages.

    Return whether that changes its answers.
    """
    member = described_member(source)
    has_forgotten = member.has_vocabulary and (member := load_member(source)).forget(posts)
    target.mkdir(parents=True)
    if has_forgotten:
        copy_contents(source, target)
        member.save(target)
    else:
        for entry in (each for each in source.iterdir() if each.name != HEADER):
            (target / entry.name).symlink_to(entry)
    header = json.loads((source / HEADER).read_bytes()) | {"family": member.family.portable()}
    has_changed = has_forgotten or bool(passages and passages.rule == "sentences")
    header |= {"passages": asdict(passages)} if passages and has_changed else {}
    (target / HEADER).write_text(json.dumps(header, indent=2))
    return has_changed

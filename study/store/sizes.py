"""The sizes that a task's families would have in its exported model."""

from dataclasses import replace

from study.analysis.evidence import MemberResult
from study.members.kinds import KINDS
from study.members.sizes import Size, size_of
from study.plan.plan import Plan
from study.store.contract import Store
from study.store.format import Artifact


def family_sizes(store: Store, plan: Plan, bags: dict[str, list[MemberResult]]) -> dict[str, Size]:
    """Return each family's exported size, or nothing if the spec has no use for sizes."""
    export = plan.spec.exporting
    if not (plan.spec.analysis.trim or export.is_measured):
        return {}
    int8 = bool(export.int8) or export.chooses_form
    return {name: _size(store, plan, name, bag[0], int8) for name, bag in bags.items() if bag}


def _size(store: Store, plan: Plan, name: str, member: MemberResult, int8: bool) -> Size:
    """Return a family's size. A profile only guesses a vocabulary's, so that is read from stored weights."""
    family, profile = plan.families[name], plan.profiles[name]
    if not KINDS[family.kind].has_int8:
        stored = store.files.size(store.get(member.runs[0]), Artifact.WEIGHTS)
        profile = replace(profile, weight_bytes=stored or profile.weight_bytes)
    return size_of(family, profile, len(member.runs), int8)

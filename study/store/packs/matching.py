"""Which of a spec's jobs each packed member is. Nothing here writes to a store or downloads an encoder."""

from contextlib import suppress
from typing import NamedTuple

from study.core.errors import StudyError, UserError
from study.data.task import TaskData
from study.members.base import Family
from study.members.kinds import KINDS
from study.members.rows import Profile
from study.plan.inputs import Inputs
from study.plan.job import Job
from study.plan.plan import Plan
from study.plan.setup import Setup
from study.spec import Spec
from study.store.contract import Store
from study.store.history import rows_after
from study.store.packs.file import DamagedError, Header, Packed
from study.store.packs.writing import portable_jobs
from study.store.tasks import as_planned, stored_inputs
from study.store.tuning import tuned

MOST_NAMED = 3  # files or settings, in a message


class Match(NamedTuple):
    plan: Plan
    members: list[tuple[Job, Packed]]


def match(spec: Spec, files: list[Packed], store: Store | None) -> list[Match]:
    """One for each task that has files. A file that fits no job raises `UserError`."""
    spec = as_planned(store, spec) if store else spec
    if spec.time:
        raise UserError(
            "A spec with a `time` picks its members by the clock, so it can't say which ones to expect.\n"
            "Give the plan.yaml that `study run --out FOLDER` wrote where they were trained."
        )
    headers = [file.header for file in files]
    named = {header.task for header in headers}
    tasks = [name for name in spec.tasks if name in named or not named <= set(spec.tasks)]
    plans = [_plan(spec, name, headers, store) for name in tasks]
    jobs = [{job.key: job for job in portable_jobs(plan)} for plan in plans]
    if strays := [file for file in files if not any(file.header.key in known for known in jobs)]:
        lines = [f"{file.path} {_difference(file.header, plans)}" for file in strays[:MOST_NAMED]]
        more = [f"{len(strays) - MOST_NAMED} more files don't fit either."] if strays[MOST_NAMED:] else []
        raise UserError("\n".join([*lines, *more, "Nothing was unpacked."]))
    by_key = {file.header.key: file for file in files}
    matches = [
        Match(plan, [(job, _checked(by_key[key], job, plan)) for key, job in known.items() if key in by_key])
        for plan, known in zip(plans, jobs, strict=True)
    ]
    return [each for each in matches if each.members]


def _plan(spec: Spec, name: str, headers: list[Header], store: Store | None) -> Plan:
    data = rows_after(store, Setup(spec), name)
    known = Inputs(data, {})
    with suppress(UserError, StudyError):  # the store may not have met this task
        if store and (stored := stored_inputs(store, spec, name)).data.fingerprint() == data.fingerprint():
            known = stored
    own = [header for header in headers if header.rows == data.fingerprint()] or headers
    profiles = {
        key: _profile(family, data, known.profiles.get(key), own)
        for key, family in spec.tasks[name].families.items()
    }
    plan = Plan(spec, name, Inputs(data, profiles, known.unlabelled))
    return tuned(store, plan) if store else plan


def _profile(family: Family, data: TaskData, known: Profile | None, headers: list[Header]) -> Profile:
    """A hub encoder's revision is the one that the store knows, the spec pins or else the files name."""
    if not (encoder := family.hub_name):
        return KINDS[family.kind].profile(family, data.texts("train"))
    if known and known.revision:
        return known
    named = [header.revision for header in headers if header.encoder == encoder]
    pinned = family.encoder_settings()["revision"] or ""
    return Profile(next((revision for revision in named if revision.startswith(pinned)), pinned))


def _checked(file: Packed, job: Job, plan: Plan) -> Packed:
    splits = job.part_of(plan.data).splits
    for split in splits.keys() & job.answers:
        if split not in file.arrays or file.arrays[split].shape[:1] != (len(splits[split]),):
            raise DamagedError(file.path)
    return file


def _difference(theirs: Header, plans: list[Plan]) -> str:
    """Why no job has this key, and what to do."""
    if not (plan := next((plan for plan in plans if plan.fingerprint == theirs.rows), None)):
        return (
            f'was trained on other rows, those of a task "{theirs.task}". '
            "Use the same tables and splits as there, or leave the file out."
        )
    if theirs.family not in plan.families:
        return f'is of the family "{theirs.family}", which the spec lacks. Add it, or leave the file out.'
    ours = Header.of(plan.job(theirs.family, 0))
    there, here = ({"encoder": each.encoder or "a folder"} | each.settings for each in (theirs, ours))
    changes = [
        f"{name} is {there.get(name, 'unset')} there and {here.get(name, 'unset')} here"
        for name in here | there
        if there.get(name) != here.get(name)
    ]
    if changes:
        unsearched = theirs.family in plan.searched and theirs.family not in plan.outcomes
        fix = "Run `study search` here first, or remove `search` and give" if unsearched else "Give"
        return f"has other settings: {'; '.join(changes[:MOST_NAMED])}. {fix} the spec the file's settings."
    if theirs.revision != ours.revision:
        fix = f"Set `revision: {theirs.revision}`" if theirs.encoder else "Use a copy of the same files"
        return f"started from other pretrained files than this spec's. {fix}."
    if any(job.title == theirs.title and job.family_name == theirs.family for job in portable_jobs(plan)):
        return "has other seeds, or is from another release. Give the spec the `seed` that it had there."
    return (
        f"is {theirs.family} {theirs.title}, which the spec doesn't ask for. "
        "Give the spec the `members`, `ablation` and `refit` that it had there, or leave the file out."
    )

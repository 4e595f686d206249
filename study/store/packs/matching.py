"""Matching packed files with a spec's jobs and searches, without adding to a store or fetching an encoder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from study.core.errors import StudyError, UserError
from study.data.task import TaskData
from study.members.base import Family
from study.members.kinds import KINDS
from study.members.rows import Profile
from study.plan.inputs import Inputs
from study.plan.job import Job
from study.plan.plan import Plan
from study.plan.setup import Setup
from study.search.trials import ended_by_slot
from study.spec import Spec
from study.store.contract import Store
from study.store.history import load_rows_with_history
from study.store.packs.file import DamagedError, Header, Packed
from study.store.packs.searches import PackedSearch
from study.store.packs.writing import portable_jobs, search_settings
from study.store.searches import StoredSearch
from study.store.tasks import as_planned, stored_inputs
from study.store.tuning import with_search_outcomes

MOST_NAMED = 3  # files or settings, in a message


class Match(NamedTuple):
    plan: Plan
    members: list[tuple[Job, Packed]]
    searches: dict[str, PackedSearch]  # by family


def match(spec: Spec, files: Sequence[Packed | PackedSearch], store: Store | None) -> list[Match]:
    """Return a match for each task that has files. A file that fits no job raises `UserError`.

    The search of a family that the spec doesn't search is passed over.
    """
    spec = as_planned(store, spec) if store else spec
    if spec.time:
        raise UserError(
            "A spec with a `time` picks its members by the clock, so it can't say which ones to expect.\n"
            "Give the plan.yaml that `study run --out FOLDER` wrote where they were trained."
        )
    headers = [file.header for file in files]
    named = {header.task for header in headers}
    tasks = [name for name in spec.tasks if name in named or not named <= set(spec.tasks)]
    members = {file.header.key: file for file in files if isinstance(file, Packed)}
    searched = spec.search.family if spec.search else ()
    searches = [file for file in files if isinstance(file, PackedSearch) and file.header.family in searched]
    matches = [_match_task(_plan(spec, name, headers, store), members, searches, store) for name in tasks]
    plans = [each.plan for each in matches]
    keys = {job.key for each in matches for job, _ in each.members}
    keys |= {file.contents.key for each in matches for file in each.searches.values()}
    strays: list[Packed | PackedSearch] = [file for file in searches if file.contents.key not in keys]
    if strays := strays + [file for key, file in members.items() if key not in keys]:
        lines = [f"{file.path} {_explain_mismatch(file, plans)}" for file in strays[:MOST_NAMED]]
        more = [f"{len(strays) - MOST_NAMED} more files don't fit either."] if strays[MOST_NAMED:] else []
        raise UserError("\n".join([*lines, *more, "Nothing was unpacked."]))
    return [each for each in matches if each.members or each.searches]


def _match_task(
    plan: Plan, members: dict[str, Packed], files: list[PackedSearch], store: Store | None
) -> Match:
    """Match one task's files. A search that the store has finished stands; else a file's outcome is used."""
    files = sorted(files, key=lambda file: (bool(file.outcome_for(plan.search)), len(file.contents.members)))
    furthest = {file.contents.key: file for file in files}
    searches = {name: furthest[key] for name in plan.searched if (key := plan.search_key(name)) in furthest}
    for family, file in searches.items():
        if family not in plan.outcomes:
            _check_search(file, plan, family, store)
            if outcome := file.outcome_for(plan.search):
                plan = replace(plan, outcomes={**plan.outcomes, family: outcome})
    jobs = {job.key: job for job in portable_jobs(plan) if job.key in members}
    return Match(plan, [(job, _check_arrays(members[key], job, plan)) for key, job in jobs.items()], searches)


def _check_search(file: PackedSearch, plan: Plan, family: str, store: Store | None) -> None:
    theirs = [trial.frozen() for trial in file.contents.trials]
    found = file.contents.outcome
    try:
        for settings in [*(trial.params for trial in theirs), found.settings if found else {}]:
            plan.task.families[family].changed(settings)
    except ValidationError:
        raise DamagedError(file.path) from None
    ours = ended_by_slot(StoredSearch(store, plan, family).trials()) if store else {}
    if any(
        slot in ours and ours[slot].params != trial.params for slot, trial in ended_by_slot(theirs).items()
    ):
        raise UserError(
            f"{file.path} has other trials than this store has run of the same search, and the two can't be "
            "mixed. Unpack in another folder, or leave the search's files out.\nNothing was unpacked."
        )


def _plan(spec: Spec, name: str, headers: list[Header], store: Store | None) -> Plan:
    data = load_rows_with_history(store, Setup(spec), name)
    known = Inputs(data, {})
    with suppress(UserError, StudyError):  # the store may not have met this task
        if store and (stored := stored_inputs(store, spec, name)).data.fingerprint() == data.fingerprint():
            known = stored
    same_rows = [header for header in headers if header.rows == data.fingerprint()] or headers
    profiles = {
        key: _profile(family, data, known.profiles.get(key), same_rows)
        for key, family in spec.tasks[name].families.items()
    }
    plan = Plan(spec, name, Inputs(data, profiles, known.unlabelled))
    return with_search_outcomes(store, plan) if store else plan


def _profile(family: Family, data: TaskData, known: Profile | None, headers: list[Header]) -> Profile:
    """Profile a family. A hub encoder's revision is the store's, or else the spec's, or else the files'."""
    if not (encoder := family.hub_name):
        return KINDS[family.kind].profile(family, data.texts("train"))
    if known and known.revision:
        return known
    named = [header.revision for header in headers if header.encoder == encoder]
    pinned = family.encoder_settings()["revision"] or ""
    return Profile(next((revision for revision in named if revision.startswith(pinned)), pinned))


def _check_arrays(file: Packed, job: Job, plan: Plan) -> Packed:
    splits = job.part_of(plan.data).splits
    for split in splits.keys() & job.answers:
        if split not in file.arrays or file.arrays[split].shape[:1] != (len(splits[split]),):
            raise DamagedError(file.path)
    return file


def _explain_mismatch(file: Packed | PackedSearch, plans: list[Plan]) -> str:
    if isinstance(file, Packed):
        return _explain_header(file.header, plans)
    start, unsearched = file.header, {"search": None}
    starts = [replace(plan, spec=plan.spec.model_copy(update=unsearched), outcomes={}) for plan in plans]
    for plan, untuned in zip(plans, starts, strict=True):
        if untuned.job(start.family, 0).key == start.key:
            changes = _describe_changes(file.contents.asked, search_settings(plan))
            return f"is another search: {changes}. Give the spec the `search` that it had there."
    return _explain_header(start, starts)


def _describe_changes(there: dict[str, Any], here: dict[str, Any]) -> str:
    changes = [
        f"{name} is {there.get(name, 'unset')} there and {here.get(name, 'unset')} here"
        for name in here | there
        if there.get(name) != here.get(name)
    ]
    return "; ".join(changes[:MOST_NAMED])


def _explain_header(theirs: Header, plans: list[Plan]) -> str:
    """Explain why no job has this header's key, and what to do."""
    if not (plan := next((plan for plan in plans if plan.fingerprint == theirs.rows), None)):
        return (
            f'was trained on other rows, those of a task "{theirs.task}". '
            "Use the same tables and splits as there, or leave the file out."
        )
    if theirs.family not in plan.families:
        return f'is of the family "{theirs.family}", which the spec lacks. Add it, or leave the file out.'
    ours = Header.of(plan.job(theirs.family, 0))
    there, here = ({"encoder": each.encoder or "a folder"} | each.settings for each in (theirs, ours))
    if changes := _describe_changes(there, here):
        unsearched = theirs.family in plan.searched and theirs.family not in plan.outcomes
        fix = "Unpack its finished search with it, or remove `search` and give" if unsearched else "Give"
        return f"has other settings: {changes}. {fix} the spec the file's settings."
    if theirs.revision != ours.revision:
        fix = f"Set `revision: {theirs.revision}`" if theirs.encoder else "Use a copy of the same files"
        return f"started from other pretrained files than this spec's. {fix}."
    if any(job.title == theirs.title and job.family_name == theirs.family for job in portable_jobs(plan)):
        return "has other seeds, or is from another release. Give the spec the `seed` that it had there."
    return (
        f"is {theirs.family} {theirs.title}, which the spec doesn't ask for. "
        "Give the spec the `members`, `ablation` and `refit` that it had there, or leave the file out."
    )

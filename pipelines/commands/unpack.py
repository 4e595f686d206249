"""The `unpack` command."""

from pathlib import Path

from study.core.errors import UserError
from study.core.terminal import err, out
from study.data.names import pluralize
from study.plan.setup import Setup
from study.store.format import Tag
from study.store.packs.finding import read_all
from study.store.packs.matching import Match, match
from study.store.packs.reading import unpack_task
from study.store.records import find_members
from study.store.tuning import with_search_outcomes
from study.tracking.faults import explained_faults
from study.tracking.processes.drivers import live_commands
from study.tracking.store import MlflowStore


def unpack(setup: Setup, paths: list[Path]) -> None:
    """Add packed members and searches to this store. Every file is checked before anything is written."""
    spec = setup.spec
    files = read_all(paths)
    with explained_faults():
        matches = match(spec, files, MlflowStore.if_any(spec.name))
        if not matches:
            raise UserError(
                "These files are searches of families that the spec doesn't search. Add its `search`."
            )
        store = MlflowStore(spec.name)
        _check_idle(store, matches)
        for each in matches:
            new, trials = unpack_task(store, each)
            for family, count in trials.items():
                state = "finished" if family in each.plan.outcomes else "unfinished"
                out.print(
                    f"{each.plan.name}: {pluralize(count, 'trial')} unpacked for the {state} "
                    f"search of {family}"
                )
            out.print(f"{each.plan.name}: {new} unpacked, {len(each.members) - new} already in the store")
        store.time_folders()
        jobs = [job for each in matches for job, _ in each.members]
        whole = find_members(store, jobs)
    lacking = {part for job in jobs if job.key not in whole for part in job.keeps}
    if lacking:
        fixes = {"weights": "set `keep_weights: false`", "features": "remove `aggregations`"}
        err.print(
            f"`study analyze` can use them now. They have no {' or '.join(sorted(lacking))}, so `study run` "
            f"would train them again unless you {' and '.join(fixes[part] for part in sorted(lacking))}."
        )


def _check_idle(store: MlflowStore, matches: list[Match]) -> None:
    live = live_commands(store)
    for plan, _, searches in matches:
        for family in searches.keys() - with_search_outcomes(store, plan).outcomes.keys():
            runs = store.find({Tag.SEARCH_KEY: plan.search_key(family)})
            if any(run.data.tags[Tag.SEARCHED_BY] in live for run in runs):
                raise UserError(
                    f"Another command is searching {family} on {plan.name} here. Stop it, and unpack again."
                )

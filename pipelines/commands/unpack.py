"""The `unpack` command."""

from pathlib import Path

from study.core.terminal import err, out
from study.plan.setup import Setup
from study.store.packs.file import read_all
from study.store.packs.matching import match
from study.store.packs.reading import unpack_task
from study.store.records import find_members
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def unpack(setup: Setup, paths: list[Path]) -> None:
    """Add packed members to this store. Every file is checked before anything is written."""
    spec = setup.spec
    files = read_all(paths)
    with explained_faults():
        matches = match(spec, files, MlflowStore.if_any(spec.name))
        store = MlflowStore(spec.name)
        for each in matches:
            new = unpack_task(store, each)
            out.print(f"{each.plan.name}: {new} unpacked, {len(each.members) - new} already in the store")
        jobs = [job for each in matches for job, _ in each.members]
        whole = find_members(store, jobs)
    lacking = {part for job in jobs if job.key not in whole for part in job.keeps}
    if lacking:
        fixes = {"weights": "set `keep_weights: false`", "features": "remove `aggregations`"}
        err.print(
            f"`study analyze` can use them now. They have no {' or '.join(sorted(lacking))}, so `study run` "
            f"would train them again unless you {' and '.join(fixes[part] for part in sorted(lacking))}."
        )

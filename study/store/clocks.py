"""The record of how a `time` limit was spent, kept with the resulting plan for later reports."""

import json
from contextlib import suppress
from typing import Any

from study.core.errors import StudyError
from study.core.hashing import digest
from study.plan.plan import Plan
from study.store.contract import Store
from study.store.format import Artifact
from study.store.tasks import task_runs


def record_clock(store: Store, plan: Plan, clock: dict[str, Any]) -> None:
    store.files.write_text(store.folder(plan.name), _path(plan), json.dumps(clock, indent=2))


def stored_clock(store: Store, plan: Plan) -> dict[str, Any] | None:
    """Return the record of how the time was spent, or None if no timed command came to this plan."""
    for run in task_runs(store, plan.spec.name, plan.name):
        if store.files.holds(run, _path(plan)):
            with suppress(StudyError):
                return dict(store.files.read_json(run, _path(plan)))
    return None


def _path(plan: Plan) -> str:
    """Return the record's path, keyed by the settings before any search, so that it needs no outcome."""
    families = {name: [family.identity(), family.members] for name, family in plan.task.families.items()}
    revisions = sorted(profile.revision for profile in plan.profiles.values())
    key = digest(plan.fingerprint, families, revisions, plan.spec.seed, plan.task.metric)
    return Artifact.CLOCK.format(key=key)

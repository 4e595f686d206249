"""How a `time` was last spent, kept with the plan that it came to, for later reports too."""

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
    """None if no command with a `time` has come to this plan."""
    for run in task_runs(store, plan.spec.name, plan.name):
        if store.files.holds(run, _path(plan)):
            with suppress(StudyError):
                return dict(store.files.read_json(run, _path(plan)))
    return None


def _path(plan: Plan) -> str:
    """By the settings before any search, so that it needs no search's outcome."""
    families = {name: [family.identity(), family.members] for name, family in plan.task.families.items()}
    revisions = sorted(profile.revision for profile in plan.profiles.values())
    return Artifact.CLOCK.format(
        key=digest(plan.fingerprint, families, revisions, plan.spec.seed, plan.task.metric)
    )

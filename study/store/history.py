"""Every set of rows that a task has been run on. Its run keeps them all."""

from collections.abc import Iterable

from study.core.errors import StudyError
from study.core.terminal import err
from study.data.splits.history import History
from study.data.task import TaskData
from study.plan.inputs import read_rows
from study.plan.setup import Setup
from study.store.contract import Store
from study.store.picks import stored_picks
from study.store.tasks import locations, other_locations, stored_rows


def history(store: Store, task: str) -> list[TaskData]:
    """The current rows come last."""
    return _stored(store, reversed(locations(store, store.study, task)), task)


def rows_after(store: Store | None, setup: Setup, task: str) -> TaskData:
    """The task's rows, split so that what the store's earlier runs held out stays held out."""
    if not store:
        return read_rows(setup, task)
    others = other_locations(store, setup.spec.name, task) if setup.spec.tasks[task].test_share else []
    earlier = History(history(store, task), _stored(store, others, "another task"), stored_picks(store))
    return read_rows(setup, task, earlier)


def _stored(store: Store, places: Iterable[str], task: str) -> list[TaskData]:
    found: dict[str, TaskData] = {}
    for location in places:
        try:
            data = stored_rows(store, location)[0]
        except StudyError:
            err.print(f"Warning: the store has lost some earlier rows of {task}, so they may change split.")
            continue
        found.pop(key := data.fingerprint(), None)
        found[key] = data
    return list(found.values())

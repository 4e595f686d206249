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
    """Return every set of rows that the task has been run on, with the current one last."""
    return _load_distinct(store, reversed(locations(store, store.study, task)), task)


def load_rows_with_history(store: Store | None, setup: Setup, task: str) -> TaskData:
    """Return the task's rows, split so that what the store's earlier runs held out stays held out."""
    if not store:
        return read_rows(setup, task)
    others = other_locations(store, setup.spec.name, task) if setup.spec.tasks[task].test_share else []
    own_rows, other_rows = history(store, task), _load_distinct(store, others, "another task")
    earlier = History(own_rows, other_rows, stored_picks(store))
    return read_rows(setup, task, earlier)


def _load_distinct(store: Store, places: Iterable[str], task: str) -> list[TaskData]:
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

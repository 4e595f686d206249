"""Every set of rows that a task has been run on. Its run keeps them all."""

from study.core.errors import StudyError
from study.core.terminal import err
from study.data.task import TaskData
from study.engine.store import Store
from study.engine.tasks import locations, stored_rows


def history(store: Store, task: str) -> list[TaskData]:
    """The current rows come last."""
    found: dict[str, TaskData] = {}
    for location in reversed(locations(store, store.study, task)):
        try:
            data = stored_rows(store, location)[0]
        except StudyError:
            err.print(f"Warning: the store has lost some earlier rows of {task}, so they may change split.")
            continue
        found.pop(data.fingerprint(), None)
        found[data.fingerprint()] = data
    return list(found.values())

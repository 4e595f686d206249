"""The Optuna database."""

import optuna

from study.search.trials import fail_unfinished
from study.tracking.drivers import live_commands
from study.tracking.store import Store


def open_storage(store: Store) -> optuna.storages.RDBStorage:
    with store.lock:  # as with MLflow, only one process may create the schema
        return optuna.storages.RDBStorage(store.optuna_url, {"pool_pre_ping": True})


def fail_abandoned_trials(store: Store) -> None:
    """Those of each study whose command has died. A study of another store is left alone."""
    if not (searches := store.find(role="search")):
        return
    storage = open_storage(store)
    known = optuna.get_all_study_names(storage)
    for run in searches:
        name = run.data.tags["optuna.study"]
        with store.lock:  # a command that takes a search over says so under this lock
            command = store.client.get_run(run.info.run_id).data.tags["study.searched_by"]
            if name in known and command not in live_commands(store):
                fail_unfinished(optuna.load_study(study_name=name, storage=storage))

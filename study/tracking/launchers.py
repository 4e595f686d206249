"""The ways to run a member's job. Each blocks until the run has ended, and raises if it failed."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import mlflow.projects
from mlflow.exceptions import ExecutionException

from study.errors import StudyError
from study.tracking.store import Store
from study.tracking.worker import train_member

PROJECT = Path(__file__).parent / "project"


def run_project(store: Store, run_id: str, device: str, threads: int) -> None:
    with store.writing(run_id) as folder:
        log = folder / "log.txt"
        parameters = {
            "device": device,
            "threads": threads,
            "python": sys.executable,
            "root": PROJECT.parents[2],
            "launcher": os.getpid(),
            "log": log,
        }
        try:
            mlflow.projects.run(
                str(PROJECT),
                "member",
                parameters=parameters,
                run_id=run_id,
                experiment_id=store.experiment_id,
                env_manager="local",
                storage_dir=str(folder),
            )
            return
        except ExecutionException:
            last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise StudyError(last_words or "Its process was killed, perhaps for lack of memory.")


LAUNCHERS: dict[str, Callable[[Store, str, str, int], None]] = {
    "projects": run_project,
    "inline": train_member,
}

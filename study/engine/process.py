"""What the product does to a process that is its own, and never to a caller's. Importing this is cheap."""

import os
import signal

from study.engine.watchdog import end_with
from study.members.neural import heap

QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback for each error that it raises
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def take_over_process() -> None:
    """Call it before MLflow is imported."""
    os.environ.update(QUIET_MLFLOW | dict(os.environ))
    heap.reuse_freed_memory()


def become_worker(driver: int) -> None:
    """SIGTERM settles the run under way, and so does the death of the process with this id."""
    take_over_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    end_with(driver)

"""What the product does to a process that is its own, and never to a caller's. Importing this is cheap."""

import atexit
import gc
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from study.members.neural import heap

ROOT = Path(__file__).parents[2]  # the folder that holds this copy of the package
GRACE_SECONDS = 10
YOUNG_OBJECTS = 50_000  # between collections; with the usual 700, they take a fifth of the imports' time
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback for each error that it raises
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def child_environment() -> dict[str, str]:
    """For a process that imports this copy of the package, and nothing from the working folder.

    It works in that folder all the same, so that a relative path, such as HF_HOME's, means one place.
    """
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1"}


def take_over_process() -> None:
    """Call it before MLflow is imported, or the hub's client, whose telemetry makes a request of its own."""
    os.environ.update(QUIET_MLFLOW | {"HF_HUB_DISABLE_TELEMETRY": "1"} | dict(os.environ))
    heap.reuse_freed_memory()
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or leaving would search those imports for garbage again and again


def become_worker(driver: int) -> None:
    """SIGTERM settles the run under way, and so does the death of the process with this id."""
    take_over_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    end_with(driver)


def end_with(parent: int) -> None:
    """When the parent is gone, SIGTERM lets this process settle its runs. A stuck one is ended anyway."""

    def watch() -> None:
        while _descends_from(parent):
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _descends_from(parent: int) -> bool:
    """As its child, or as a fork of its template."""
    with suppress(psutil.Error):
        return os.getppid() == parent or psutil.Process(os.getppid()).ppid() == parent
    return False

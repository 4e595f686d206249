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

from study.engine.processes.interrupts import interrupt
from study.members.neural import heap

ROOT = Path(__file__).parents[3]  # the folder that holds this copy of the package
GRACE_SECONDS = 10
YOUNG_OBJECTS = 50_000  # between collections; with the usual 700, they take a fifth of the imports' time
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback for each error that it raises
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def child_environment() -> dict[str, str]:
    """Return an environment that imports this copy of the package, and nothing from the working folder.

    The child works in that folder all the same, so that a relative path, such as HF_HOME's, means one place.
    """
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1"}


def take_over_process() -> None:
    """Quiet the libraries and tune memory. Call it before MLflow or the hub's client is imported."""
    os.environ.update(QUIET_MLFLOW | {"HF_HUB_DISABLE_TELEMETRY": "1"} | dict(os.environ))
    heap.reuse_freed_memory()
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or leaving would search those imports for garbage again and again


def become_worker(driver: int) -> None:
    """Set this process up to settle its run and end on SIGTERM, or when the driver's process dies."""
    take_over_process()
    signal.signal(signal.SIGTERM, interrupt)
    end_with(driver)


def end_with(parent: int) -> None:
    """Send this process SIGTERM when the parent is gone, and end it by force if it is stuck."""

    def watch() -> None:
        while _descends_from(parent):
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _descends_from(parent: int) -> bool:
    """Return whether this process is the parent's child, or a child of its fork server."""
    with suppress(psutil.Error):
        return os.getppid() == parent or psutil.Process(os.getppid()).ppid() == parent
    return False

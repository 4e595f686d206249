"""The MLflow UI and the Optuna dashboard, served on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from socketserver import ThreadingMixIn
from tempfile import TemporaryFile
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
import psutil
from mlflow.exceptions import MlflowException

from study.core.errors import StudyError, UserError
from study.store.format import Tag
from study.tracking.store import HOST, MlflowStore, port
from study.tracking.ui.links import RunNotes, with_current_links

# Left to itself, the UI starts 16 processes and takes 2.6 GB.
ONE_PROCESS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_WORKERS": "1"}
MEND_SECONDS = 20


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def dashboards(store: MlflowStore) -> Iterator[tuple[dict[str, str], Callable[[], None]]]:
    """Yield the pages' addresses once they answer, and a call that serves them until interrupted."""
    _claim("OPTUNA")
    app = with_current_links(optuna_dashboard.wsgi(store.trial_storage()), store)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(make_server(HOST, port("OPTUNA"), app, _Server, _QuietHandler))
        if not store.is_remote:
            stack.enter_context(_mlflow_ui(store))
        stack.enter_context(_mending(RunNotes(store)))
        pages = {"MLflow": _runs_page(store), "Optuna": f"http://{HOST}:{port('OPTUNA')}/dashboard"}
        with contextlib.suppress(KeyboardInterrupt):
            yield pages, server.serve_forever


def _runs_page(store: MlflowStore) -> str:
    """Return the address of the runs of the study that ran last."""
    runs = store.find({Tag.ROLE: "command"}, status=None) or store.find({Tag.ROLE: "task"})
    page = f"experiments/{runs[-1].info.experiment_id}/runs" if runs else "experiments"
    return f"{store.ui_root}/#/{page}?workflowType=machine_learning"


@contextlib.contextmanager
def _mending(notes: RunNotes) -> Iterator[None]:
    """Update the runs' links to trials now, and again for trials that end while the dashboards are up."""
    stopping = threading.Event()

    def mend() -> None:
        with contextlib.suppress(MlflowException):  # a viewer may have no right to write
            notes.mend()

    def repeat() -> None:
        while not stopping.wait(MEND_SECONDS):
            mend()

    mend()
    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


@contextlib.contextmanager
def _mlflow_ui(store: MlflowStore) -> Iterator[None]:
    _claim("MLFLOW")
    command = [sys.executable, "-m", "mlflow", "ui", "--host", HOST, "--port", str(port("MLFLOW"))]
    environment = os.environ | ONE_PROCESS | {"MLFLOW_BACKEND_STORE_URI": store.uri}  # it may hold a password
    with TemporaryFile("w+") as log:
        process = psutil.Popen(
            command, env=environment, cwd=store.home.parent, stdout=log, stderr=subprocess.STDOUT
        )
        try:
            while not _answers(port("MLFLOW")):
                if process.poll() is not None:
                    log.seek(0)
                    raise StudyError(f"The MLflow UI did not start:\n{log.read()[-1000:]}")
                time.sleep(0.2)
            yield
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()
            process.wait()


def _claim(name: str) -> None:
    if _answers(port(name)):
        raise UserError(
            f"Port {port(name)} is in use. Stop what holds it, or set STUDY_{name}_PORT to another."
        )


def _answers(number: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, number)) == 0

"""The MLflow UI and the Optuna dashboard, served on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from socketserver import ThreadingMixIn
from tempfile import TemporaryFile
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
import psutil

from study.core.errors import StudyError, UserError
from study.tracking.store import HOST, MlflowStore, port

# Left to itself, the UI starts 16 processes and takes 2.6 GB.
LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_WORKERS": "1"}


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def dashboards(store: MlflowStore) -> Iterator[tuple[dict[str, str], Callable[[], None]]]:
    """The pages' addresses once they answer, and the call that serves them until it is interrupted."""
    _claim("OPTUNA")
    app = optuna_dashboard.wsgi(store.trial_storage())
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(make_server(HOST, port("OPTUNA"), app, _Server, _QuietHandler))
        if not store.is_remote:
            stack.enter_context(_mlflow_ui(store))
        pages = {
            "MLflow": f"{store.ui_root}/#/experiments?workflowType=machine_learning",
            "Optuna": f"http://{HOST}:{port('OPTUNA')}/dashboard",
        }
        with contextlib.suppress(KeyboardInterrupt):
            yield pages, server.serve_forever


@contextlib.contextmanager
def _mlflow_ui(store: MlflowStore) -> Iterator[None]:
    _claim("MLFLOW")
    command = [sys.executable, "-m", "mlflow", "ui", "--host", HOST, "--port", str(port("MLFLOW"))]
    environment = os.environ | LEAN | {"MLFLOW_BACKEND_STORE_URI": store.uri}  # it may hold a password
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

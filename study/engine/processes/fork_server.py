"""Starting the fork server, which imports the members' libraries once. Importing this is cheap."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from study.engine.processes.environment import child_environment

ARCHITECTURES = ("bert", "mpnet", "roberta", "xlm_roberta")  # the recipe's; a worker imports any other
ALWAYS = ("study.engine.processes.worker", "sklearn.feature_extraction.text", "sklearn.linear_model")
# What else a worker comes to import, by the distribution that its member or its store needs
MODULES = {
    "mlflow": ("study.tracking.processes.preload",),
    "torch": ("study.members.neural.training", "torch._dynamo"),
    "transformers": (
        *(f"study.members.transformer.{name}" for name in ("classifier", "branch", "heads", "onnx.layers")),
        *(f"transformers.models.{name}.modeling_{name}" for name in ARCHITECTURES),
    ),
}

_ahead: list["ForkServer"] = []


class ForkServer:
    """A process to fork workers from. Where there can be none, `address` is empty and workers start cold."""

    def __init__(self) -> None:
        self.address, self._process = "", None
        self._folder = TemporaryDirectory(prefix="study-", ignore_cleanup_errors=True)  # this user's alone
        if sys.platform != "linux":  # the system libraries of macOS don't survive a fork
            return
        with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:  # the path may be too long
            listener.bind(address := str(Path(self._folder.name, "socket")))
            listener.listen()
            self._process = subprocess.Popen(
                [sys.executable, "-m", "study.engine.processes.fork_server_main", str(listener.fileno())],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment() | {"OMP_NUM_THREADS": "1"},
                pass_fds=[listener.fileno()],
                start_new_session=True,  # Ctrl-C is the driver's to answer
            )
            self.address = address
        self._import(ALWAYS)

    @classmethod
    def take(cls) -> "ForkServer":
        """Return the server that was started ahead, or else a new one."""
        return _ahead.pop() if _ahead else cls()

    def prepare(self, needs: Iterable[str]) -> None:
        """Have the server import these distributions for every later fork, without waiting for it."""
        self._import(module for each in needs for module in MODULES.get(each, ()))

    def _import(self, modules: Iterable[str]) -> None:
        if (process := self._process) and process.stdin:
            with suppress(OSError, ValueError):  # it has ended
                process.stdin.write("".join(f"{module}\n" for module in modules).encode())

    def close(self) -> None:
        """End the server and all of its forks."""
        process, self._process, self.address = self._process, None, ""
        if process:
            with process, suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        self._folder.cleanup()


@contextmanager
def importing_ahead(needs: Iterable[str] = MODULES) -> Iterator[None]:
    """Start the next launcher's fork server now, so that it imports while the driver starts up."""
    with closing(ForkServer.take()) as fork_server:
        fork_server.prepare(needs)
        _ahead.append(fork_server)
        try:
            yield
        finally:
            _ahead.clear()

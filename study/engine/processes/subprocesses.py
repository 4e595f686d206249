"""Calling a function in a process of its own, so that what its libraries do there leaves this one alone."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ParamSpec, TypeVar

from study.core.credentials import redact
from study.core.errors import StudyError
from study.engine.processes.environment import become_worker, child_environment
from study.engine.processes.interrupts import interrupt

CALL, OUTCOME = "call", "outcome"
P = ParamSpec("P")
Result = TypeVar("Result")


def run_in_subprocess(function: Callable[P, Result], *args: P.args, **kwargs: P.kwargs) -> Result:
    """Call the function in a new process, which never imports the caller's script. Its error is raised."""
    with TemporaryDirectory() as folder:
        Path(folder, CALL).write_bytes(pickle.dumps((function, args, kwargs)))
        status = _run([sys.executable, "-m", __name__, str(os.getpid()), folder])
        if not Path(folder, OUTCOME).exists():
            raise StudyError(
                f"The process that did the work ended with status {status}. "
                "If it printed no cause, it may have run out of memory."
            )
        result: Result
        result, error = pickle.loads(Path(folder, OUTCOME).read_bytes())
    if error:
        raise error
    return result


def _run(command: list[str]) -> int:
    """Run the command in its own session, so that Ctrl-C reaches it once, from a terminal or a notebook."""
    has_terminal = sys.stderr is sys.__stderr__ and sys.stderr and sys.stderr.isatty()
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stderr=None if has_terminal else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=child_environment() | ({} if has_terminal else {"PYTHONIOENCODING": "utf-8"}),
        start_new_session=True,
    )
    relay = threading.Thread(target=_relay, args=[process.stderr or ()], daemon=True)
    relay.start()
    with process:
        try:
            while process.returncode is None:
                try:
                    process.wait()
                except KeyboardInterrupt:  # the function may yet answer with what it has
                    process.send_signal(signal.SIGINT)
        finally:
            process.terminate()
            relay.join()
    if process.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    return process.returncode


def _relay(lines: Iterable[str]) -> None:
    """Copy the lines to `sys.stderr`, which is all that a notebook or a redirecting caller sees."""
    for line in lines:
        with contextlib.suppress(OSError, ValueError):  # reading must go on, or the process would block
            print(line, end="", file=sys.stderr, flush=True)


def _answer(caller: int, folder: Path) -> None:
    become_worker(caller)
    signal.signal(signal.SIGINT, interrupt)  # the caller may have been ignoring it
    outcome: tuple[Any, BaseException | None]
    try:
        function, args, kwargs = pickle.loads((folder / CALL).read_bytes())
        outcome = function(*args, **kwargs), None
    except BaseException as error:
        outcome = None, _portable(error)
    (partial := folder / f"{OUTCOME}.partial").write_bytes(pickle.dumps(outcome))
    partial.replace(folder / OUTCOME)


def _portable(error: BaseException) -> BaseException:
    """Return the error in a form that survives pickling, with its traceback as a note."""
    where = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = StudyError(f"{type(error).__name__}: {error}")
    error.add_note(redact(where))
    return error


if __name__ == "__main__":
    _answer(int(sys.argv[1]), Path(sys.argv[2]))

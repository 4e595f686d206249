"""Stopping a process on Ctrl-C or SIGTERM without leaving its store locked."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from traceback import walk_stack
from types import FrameType


def interrupt(_number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt once any call to the database has returned, or at once on a second signal.

    An interrupted query keeps its lock on an SQLite file, and then not even this process can settle its runs.
    """
    calls = [each for each, _ in walk_stack(frame) if "sqlalchemy" in each.f_globals.get("__name__", "")]
    if not calls or sys.getprofile():
        raise KeyboardInterrupt
    caller = calls[-1].f_back  # MLflow's store is a module named for SQLAlchemy too

    def raise_in_caller(current: FrameType, _event: str, _value: object) -> None:
        if current is caller:
            raise KeyboardInterrupt  # which also removes this hook

    sys.setprofile(raise_in_caller)


@contextmanager
def interruptible() -> Iterator[None]:
    """Handle SIGTERM and Ctrl-C with `interrupt`, except any that the process was started to ignore."""
    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        yield

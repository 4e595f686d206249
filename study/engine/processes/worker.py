"""Train the member that a run describes, and leave its record there. Every launcher ends up here."""

import contextlib
import os
import pickle
import sys
import threading
import traceback

from threadpoolctl import threadpool_limits

from study.core.credentials import redact
from study.engine.processes.environment import become_worker
from study.engine.slots import Slot
from study.engine.training import Training
from study.store import records
from study.store.attempts import cause_of
from study.store.contract import Store
from study.store.format import Artifact, Tag
from study.text import cache_undisguise


def train_member(store: Store, run_id: str, slot: Slot, stopping: threading.Event | None = None) -> None:
    with store.running(run_id), threadpool_limits(slot.threads):
        try:
            Training(store, store.get(run_id), slot, records.Curves(store, run_id, stopping)).train()
        except Exception as error:
            message = redact(f"{type(error).__name__}: {error}")[:500]
            store.set_tags(run_id, {Tag.FAILURE: cause_of(error, store), Tag.ERROR: message})
            with contextlib.suppress(OSError):  # a full disk has no room for it
                store.files.write_text(run_id, Artifact.LOG, redact(traceback.format_exc()), checked=False)
            raise


def main() -> None:
    """Serve the `Processes` launcher: train each member that it sends, and answer with a newline."""
    become_worker(int(sys.argv[1]))
    cache_undisguise()
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # so that what a library prints is not taken for an answer
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            store, run_id, slot = pickle.load(sys.stdin.buffer)
            with contextlib.suppress(Exception):  # the run says what went wrong
                train_member(store, run_id, slot)
            answers.write(b"\n")


if __name__ == "__main__":
    main()

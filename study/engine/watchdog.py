"""Making a process end with its parent, even one that was killed outright."""

import os
import signal
import threading
import time

GRACE_SECONDS = 10


def end_with(parent: int) -> None:
    """When the parent is gone, SIGTERM lets this process settle its runs. A stuck one is ended anyway."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

"""The template's own process. It imports the modules that its input names, and forks for each stand-in.

It computes nothing, since a library's threads would not survive a fork.
"""

import gc
import json
import os
import select
import shutil
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from study.engine.processes.environment import take_over_process


def serve(listener: socket.socket) -> None:
    """Until the input ends, as it does with the driver."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system clears away the forks that end
    with open(0, "rb", buffering=0, closefd=False) as wanted:
        while True:
            if wanted.fileno() in select.select([wanted.fileno(), listener.fileno()], [], [])[0]:
                if not (module := wanted.readline().decode().strip()):
                    return
                with suppress(Exception):  # a member that needs it will say what is wrong
                    import_module(module)
                continue
            with listener.accept()[0] as line:
                gc.freeze()  # a collection would write to every object's page, and so copy it
                if not os.fork():
                    listener.close()
                    _run_for(line)


def _run_for(line: socket.socket) -> NoReturn:
    status = 1
    try:
        import_module(_take_place(line)).main()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            line.send(bytes([status]))
        os._exit(status)


def _take_place(line: socket.socket) -> str:
    """Become what the stand-in would have been, and return the module that it asks for."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for place, stream in enumerate(socket.recv_fds(line, 1, 3)[1]):
        os.dup2(stream, place)
        os.close(stream)
    sys.argv, folder, environment = json.loads(line.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)

    def end_with_stand_in() -> None:
        with suppress(OSError):
            line.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=end_with_stand_in, daemon=True).start()
    return str(sys.argv[0])


if __name__ == "__main__":
    take_over_process()
    with socket.socket(fileno=int(sys.argv[1])) as listening:
        serve(listening)
        shutil.rmtree(Path(listening.getsockname()).parent, ignore_errors=True)  # the driver was killed

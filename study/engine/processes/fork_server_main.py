"""The fork server's process. It imports the modules that its input names, and forks for each client.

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
    """Import modules and fork for clients until standard input ends, as it does with the driver."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system clears away the forks that end
    with open(0, "rb", buffering=0, closefd=False) as wanted:
        while True:
            if wanted.fileno() in select.select([wanted.fileno(), listener.fileno()], [], [])[0]:
                if not (module := wanted.readline().decode().strip()):
                    return
                with suppress(Exception):  # a member that needs it will say what is wrong
                    import_module(module)
                continue
            with listener.accept()[0] as connection:
                gc.freeze()  # a collection would write to every object's page, and so copy it
                if not os.fork():
                    listener.close()
                    _run_for(connection)


def _run_for(connection: socket.socket) -> NoReturn:
    status = 1
    try:
        import_module(_replace_client(connection)).main()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            connection.send(bytes([status]))
        os._exit(status)


def _replace_client(connection: socket.socket) -> str:
    """Take over the client's streams, folder and environment, and return the module that it asks for."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for place, stream in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(stream, place)
        os.close(stream)
    sys.argv, folder, environment = json.loads(connection.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)

    def end_with_client() -> None:
        with suppress(OSError):
            connection.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=end_with_client, daemon=True).start()
    return str(sys.argv[0])


if __name__ == "__main__":
    take_over_process()
    with socket.socket(fileno=int(sys.argv[1])) as listening:
        serve(listening)
        shutil.rmtree(Path(listening.getsockname()).parent, ignore_errors=True)  # the driver was killed

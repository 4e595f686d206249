"""The fork client: `python -m THIS ADDRESS MODULE ...` has the fork server at ADDRESS run MODULE.

The server forks a process that takes over this one's streams, folder and environment. Each of the two
ends when the other does. With no server there, this process runs the module itself.
"""

import json
import os
import signal
import socket
import sys
from pathlib import Path


def main() -> None:
    _, address, *program = sys.argv
    with socket.socket(socket.AF_UNIX) as connection:
        if not address or connection.connect_ex(address):
            os.execv(sys.executable, [sys.executable, "-m", *program])
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to answer
        try:
            socket.send_fds(connection, [b"\n"], [0, 1, 2])
            connection.sendall(json.dumps([program, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
            status = connection.recv(1)
        except ConnectionError:
            status = b""
    sys.exit(status[0] if status else 1)


if __name__ == "__main__":
    main()

"""Starting the server, and running it until it is told to stop."""

import logging
import socket
import threading
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import uvicorn

from study.core.errors import UserError
from study.server.access import KEY, stated_key
from study.server.app import build_app
from study.server.attributes import Attributes
from study.server.limits import Limits
from study.server.log import Log
from study.server.options import Options
from study.server.sources import Follower, ServedModel, Source
from study.server.stepping import Predictor
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE

KEEP_ALIVE = 75  # seconds, which outlasts a usual proxy's 60, so that it never reuses a closing connection

logger = logging.getLogger("study.server")


def run_server(source: Source, options: Options) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests that have begun."""
    key, limits, log = stated_key(), Limits.stated(), _log(options.log) if options.log else None
    with suppress(KeyboardInterrupt), _bound(options.host, options.port, key) as listener:
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        logger.propagate = False
        follower, stop = Follower(source, partial(_load, options)), threading.Event()
        config = uvicorn.Config(
            build_app(follower, limits, key, log),
            access_log=False,  # an address may hold the key
            log_level="warning",
            ws="none",
            timeout_keep_alive=KEEP_ALIVE,
            timeout_graceful_shutdown=round(options.timeout) + 1,
        )
        listener.listen(config.backlog)
        host, port = listener.getsockname()[:2]
        logger.info(
            "Serving %s at http://%s:%d", follower.model.version, f"[{host}]" if ":" in host else host, port
        )
        threading.Thread(target=follower.follow, args=[stop], daemon=True).start()
        try:
            uvicorn.Server(config).run([listener])
        finally:
            stop.set()


def _load(options: Options, folder: Path, version: str) -> ServedModel:
    """Load a model, and have it answer once, so that one that can't is never served."""
    ensemble = Ensemble(folder / ENSEMBLE, options.device)
    attributes = Attributes(ensemble, dict(options.attributes))
    ensemble.infer(["Thanks."])
    return ServedModel(version, Predictor(ensemble, options.timeout), attributes)


def _log(folder: Path) -> Log:
    try:
        (folder := folder.expanduser()).mkdir(0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(
            f"{folder} can't be written to: {error.strerror}. Name another folder with --log."
        ) from None
    return Log(folder)


def _bound(host: str, port: int, key: str) -> socket.socket:
    """Take the address before the model is loaded. Clients are refused until it listens."""
    try:
        family, kind, protocol, _, address = _resolved(host, port)
        if not key and not ip_address(address[0]).is_loopback:
            raise UserError(f"Other machines could reach {host}, so the server needs a key. Set {KEY}.")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"The server can't listen on {host}:{port}: {error}. Change --host or --port."
        ) from None
    return listener


def _resolved(host: str, port: int) -> Any:
    """Return the host's first address, preferring IPv4, which every client tries for `localhost`."""
    return min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])

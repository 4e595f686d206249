"""Who may ask the server: this machine's programs, or whoever has the key."""

import base64
import hmac
import os
from collections.abc import Iterator
from contextlib import suppress

from starlette.requests import Request

from study.server.errors import ForbiddenError, WrongKeyError

KEY = "STUDY_API_KEY"


def stated_key() -> str:
    return os.environ.get(KEY, "").strip()


def admit(request: Request, key: str) -> None:
    """Refuse a request without the key. If there is none, refuse web pages, which can reach loopback too."""
    if not key and "origin" in request.headers:
        raise ForbiddenError(f"A web page needs a key. Start the server with {KEY}.")
    if key and not any(hmac.compare_digest(offered, os.fsencode(key)) for offered in _offered(request)):
        raise WrongKeyError(
            "The API key is missing or wrong. Send it as a bearer token, as the parameter `key`, "
            "or as the password of basic authentication."
        )


def _offered(request: Request) -> Iterator[bytes]:
    """Yield the key as OpenAI's clients, Label Studio and Google's clients would send it."""
    scheme, _, credentials = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        yield credentials.strip()
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            yield base64.b64decode(credentials).partition(b":")[2]
    yield request.query_params.get("key", "").encode()
    yield request.headers.get("x-goog-api-key", "").encode("latin-1")

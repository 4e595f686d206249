"""Keeping transformers from drawing a bar at every load, and from listing the pretraining head as unused.

Its own switches would hold for the whole process. These hold only for the thread that is loading.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from transformers.utils.logging import EmptyTqdm, set_tqdm_hook

_is_quiet = ContextVar("is_quiet", default=False)


@contextmanager
def quiet() -> Iterator[None]:
    _listen()
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


@cache
def _listen() -> None:
    earlier = None

    def bar(factory: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if _is_quiet.get():
            return EmptyTqdm(*args, **kwargs)
        return earlier(factory, args, kwargs) if earlier else factory(*args, **kwargs)

    earlier = set_tqdm_hook(bar)
    for handler in logging.getLogger("transformers").handlers:
        handler.addFilter(lambda record: record.levelno >= logging.ERROR or not _is_quiet.get())

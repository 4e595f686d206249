"""Keeping the links between trials and runs true, wherever the two dashboards are served this time."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from mlflow.exceptions import MlflowException

from study.store.format import Tag
from study.tracking.store import MlflowStore

RUN_LINK = re.compile(r"""https?://[^\s"()#]+#/experiments/\w+/runs/(\w+)\?workflowType=machine_learning""")
SEARCH_LINK = re.compile(r"http://127\.0\.0\.1:\d+/dashboard/studies/(\d+)")


def with_current_links(dashboard: WSGIApplication, store: MlflowStore) -> WSGIApplication:
    """Wrap the Optuna dashboard, so that its links to this store's runs are updated as they are served."""

    @cache
    def current(run_id: str) -> str | None:
        with suppress(MlflowException):  # several stores may share one Optuna database
            return store.link(store.get(run_id))
        return None

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not environ["PATH_INFO"].startswith("/api/studies"):
            return dashboard(environ, start_response)

        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Callable[..., object]:
            return start_response(status, [each for each in headers if each[0] != "Content-Length"], error)

        body = b"".join(dashboard(environ, start)).decode()
        return [RUN_LINK.sub(lambda link: current(link[1]) or link[0], body).encode()]

    return application


class RunNotes:
    """Updates the links to trials in the runs' notes. MLflow serves those, so it is done in the store."""

    def __init__(self, store: MlflowStore) -> None:
        self.store = store
        self._seen: set[tuple[str, str]] = set()  # so that two viewers of one server don't keep taking turns

    def mend(self) -> None:
        for search in self.store.find({Tag.ROLE: "search"}):
            for run in [search, *self.store.find({Tag.PARENT: search.info.run_id})]:
                run_id, note = run.info.run_id, run.data.tags.get(Tag.NOTE, "")
                mended = SEARCH_LINK.sub(lambda link: self.store.search_link(int(link[1])), note)
                if mended != note and (run_id, note) not in self._seen:
                    self._seen.add((run_id, note))
                    self.store.set_tags(run_id, {Tag.NOTE: mended})

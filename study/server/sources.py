"""Where the served model comes from, and following it when it changes."""

import gc
import logging
import re
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Protocol

from study.core.credentials import redact
from study.members.neural import heap
from study.server.attributes import Attributes
from study.server.stepping import Predictor
from study.serving.ensemble import Ensemble

POLL, RETRY = 5.0, 30.0  # seconds between two looks at the source, and two tries at a version that failed

logger = logging.getLogger(__name__)


class Source(Protocol):
    def version(self) -> str:
        """Name the version that should be served now."""

    def folder(self, version: str) -> AbstractContextManager[Path]:
        """Give a version's exported folder, for as long as it takes to load."""


class FolderSource:
    """A folder, which is read once. Its version is the id that it got when it was exported."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        described = "".join(file.read_text("utf-8") for file in folder.glob("MLmodel"))
        found = re.search(r"^model_uuid: '?(\w+)", described, re.MULTILINE)
        self._version = found[1] if found else folder.resolve().name

    def version(self) -> str:
        return self._version

    def folder(self, version: str) -> AbstractContextManager[Path]:
        return nullcontext(self._folder)


@dataclass(frozen=True)
class ServedModel:
    version: str
    predictor: Predictor
    attributes: Attributes

    @property
    def ensemble(self) -> Ensemble:
        return self.predictor.ensemble


class Follower:
    """The source's latest model that could be loaded. A request keeps the one that it began with."""

    def __init__(self, source: Source, load: Callable[[Path, str], ServedModel]) -> None:
        self._source, self._load = source, load
        self.model = self._loaded(source.version())
        self.fault = ""  # why the source's version isn't the one that is served
        self._failed, self._retry_at = "", 0.0

    def follow(self, stop: threading.Event) -> None:
        has_changed = False
        while not stop.wait(POLL):
            if has_changed:  # by now, most requests have let go of the old model
                gc.collect()
            heap.trim()
            has_changed = self.refresh()

    def refresh(self) -> bool:
        """Load the source's version if it is new, and return whether the served model changed."""
        version = ""
        try:
            if (version := self._source.version()) == self.model.version:
                self.fault = ""
                return False
            if version == self._failed and monotonic() < self._retry_at:
                return False
            self.model, self.fault = self._loaded(version), ""
        except Exception as error:  # whatever is wrong with the store or the new files, the old model works
            fault = f"{version or 'The registry'} can't be read: {redact(str(error))}"
            if fault != self.fault:
                logger.warning("Still serving %s. %s", self.model.version, fault)
            self.fault, self._failed, self._retry_at = fault, version, monotonic() + RETRY
            return False
        logger.info("Now serving %s.", version)
        return True

    def _loaded(self, version: str) -> ServedModel:
        with self._source.folder(version) as folder:
            return self._load(folder, version)

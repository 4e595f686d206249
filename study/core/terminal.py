"""What the user sees while a study runs."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

# Control characters but for tab and newline, and the halves of characters, which no stream can encode.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape control characters as Python does, so that a table's text can't steer a terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


class _Console(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        """Escape every string, whether it is printed alone or as part of a table."""
        return super().render_str(printable(text), **options)


# Markup is off, as labels and file names may hold brackets and colons.
out = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class Bar:
    """Progress through items that advance side by side, each from 0 to 1."""

    def __init__(self, progress: Progress, title: str, total: float | None) -> None:
        self.progress, self.title, self.lock = progress, title, threading.Lock()
        self.id = progress.add_task(printable(title), total=total)
        self.items: dict[object, float] = {}

    def set(self, item: object, share: float) -> None:
        with self.lock:
            self.progress.advance(self.id, share - self.items.get(item, 0))
            self.items[item] = share

    def drop(self, count: int) -> None:
        """Leave out items that need no work, so that they don't distort the time left."""
        with self.lock:
            self.progress.update(self.id, total=(self.progress.tasks[0].total or 0) - count)

    def announce(self, message: str, with_time_left: bool = True) -> None:
        """Print a line of progress where there is no moving bar, as in a log file."""
        task = self.progress.tasks[0]
        if self.progress.disable:
            done = list(self.items.values()).count(1)
            minutes = round((task.time_remaining or 0) / 60)
            left = f", about {minutes} min left" if minutes and with_time_left else ""
            err.print(f"{self.title} {done}/{task.total:.0f}{left}: {message}")


@contextmanager
def progress_bar(title: str, total: float | None) -> Iterator[Bar]:
    columns = (
        TextColumn("{task.description:<9}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.0f}" + ("" if total is None else "/{task.total:,.0f}")),
        TimeElapsedColumn(),
        TextColumn("left:"),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=err,
        speed_estimate_period=86_400,
        transient=True,
        disable=not (err.is_terminal or err.is_jupyter),
    ) as progress:
        yield Bar(progress, title, total)

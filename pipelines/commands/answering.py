"""A saved model's answers to a file of any size, for `predict` and `drift`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from time import monotonic

import pandas as pd

from study.core.terminal import err, progress_bar
from study.data.columns.posts import describe_columns, post_columns, posts_in
from study.data.settings import Columns
from study.data.tables.table import read_chunks
from study.serving.ensemble import Ensemble, Manifest, Prediction
from study.serving.saved import ENSEMBLE
from study.tracking.models import model_folder

CHUNK, STEP = 2000, 250  # rows that are read at once, and that are answered between two moves of the bar
QUIET_SECONDS = 30  # between lines of progress, where no bar can be drawn


@dataclass(frozen=True)
class Answering:
    model: Ensemble
    chunks: Iterator[pd.DataFrame]
    columns: list[str]
    total: int

    def parts(self, title: str, size: int = STEP) -> Iterator[tuple[pd.DataFrame, list[str], Prediction]]:
        """Yield batches of rows with their posts and predictions. A file without rows has one empty batch."""
        done, said = 0, monotonic()
        with progress_bar(title, self.total) as bar:
            for chunk in self.chunks:
                for rows in (chunk[start : start + size] for start in range(0, len(chunk) or 1, size)):
                    posts = list(posts_in(rows, self.columns))
                    yield rows, posts, self.model.infer(posts)
                    bar.set("rows", done := done + len(rows))
                    if bar.progress.disable and monotonic() > said + QUIET_SECONDS:
                        err.print(f"{title} {done:,}/{self.total:,}")
                        said = monotonic()


@contextmanager
def answering(model: str, file: Path, stated: Columns, device: str) -> Iterator[Answering]:
    # A first pass finds a fault in the last row before the model has spent hours on the others.
    total = 0
    for last in read_chunks(file, stated):
        total += len(last)
    chunks = (
        chunk.reindex(columns=last.columns, fill_value="") for chunk in read_chunks(file, stated, CHUNK)
    )
    first = next(chunks)
    with model_folder(model) as folder:
        manifest = Manifest.read(folder / ENSEMBLE)
        columns = post_columns(first, stated.text, file.name, manifest.text_columns, manifest.columns)
        for note in [*last.attrs["notes"], describe_columns(columns)]:
            err.print(note)
        yield Answering(Ensemble(folder / ENSEMBLE, device), chain([first], chunks), columns, total)

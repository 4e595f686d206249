"""The `predict` command."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.commands.options import columns_from
from study.core.terminal import err, progress_bar
from study.data.names import counted
from study.data.posts import described, post_columns, posts_in
from study.data.tables.table import read_chunks
from study.data.tables.writing import beside, check_target, write_table
from study.serving.ensemble import Ensemble, Manifest
from study.serving.saved import ENSEMBLE
from study.tracking.models import model_folder

CHUNK = 2000  # rows


def predict(
    model: str, file: Path, target: Path, device: str = "auto", explain: bool = False, **options: Any
) -> None:
    """Write the file's rows, in order, with the model's answer after their own columns."""
    stated = columns_from(options)
    check_target(target, [file])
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
        for note in [*last.attrs["notes"], described(columns)]:
            err.print(note)
        ensemble = Ensemble(folder / ENSEMBLE, device)
        write_table(target, _answered(ensemble, chain([first], chunks), columns, total, explain))
    err.print(f"Wrote {counted(total, 'row')} to {target}")


def _answered(
    ensemble: Ensemble, chunks: Iterable[pd.DataFrame], columns: list[str], total: int, explain: bool
) -> Iterator[pd.DataFrame]:
    with progress_bar("predict", total) as bar:
        done = 0
        for chunk in chunks:
            answers = ensemble.predict(posts := list(posts_in(chunk, columns)))
            if explain:
                words = []
                for post, label in zip(posts, answers["label"], strict=True):
                    words.append(ensemble.explain(post, label))
                    bar.set("rows", done + len(words))
                answers["explanation"] = pd.array(words, str)
            yield beside(chunk, answers)
            bar.set("rows", done := done + len(chunk))

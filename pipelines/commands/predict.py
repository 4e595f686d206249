"""The `predict` command."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.commands.options import columns_from
from study.core.errors import UserError
from study.core.terminal import err, progress_bar
from study.data.names import counted, fold
from study.data.scoring import PREDICTED
from study.data.tables.columns import text_column
from study.data.tables.table import read_chunks
from study.data.tables.writing import check_target, write_table
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from study.tracking.models import model_folder

CHUNK = 2000  # rows


def predict(model: str, file: Path, target: Path, device: str = "auto", **options: Any) -> None:
    """Write the file's rows, in order, with the model's answer after their own columns."""
    stated = columns_from(options)
    check_target(target)
    if target.resolve() == file.resolve():
        raise UserError(f"-o names {file} itself, which would lose its formatting. Name a new file.")
    # A first pass finds a fault in the last row before the model has spent hours on the others.
    total = 0
    for last in read_chunks(file, stated):
        total += len(last)
    chunks = (
        chunk.reindex(columns=last.columns, fill_value="") for chunk in read_chunks(file, stated, CHUNK)
    )
    first = next(chunks)
    text = text_column(first, stated.text, file.name)
    for note in [*last.attrs["notes"], f'The text is in the column "{text}".']:
        err.print(note)
    with model_folder(model) as folder:
        write_table(
            target, _answered(Ensemble(folder / ENSEMBLE, device), chain([first], chunks), text, total)
        )
    err.print(f"Wrote {counted(total, 'row')} to {target}")


def _answered(
    ensemble: Ensemble, chunks: Iterable[pd.DataFrame], text: str, total: int
) -> Iterator[pd.DataFrame]:
    with progress_bar("predict", total) as bar:
        done = 0
        for chunk in chunks:
            answers = ensemble.predict(list(chunk[text])).set_axis(chunk.index)
            while set(map(fold, answers)) & set(map(fold, chunk)):  # the user's columns keep their names
                answers = answers.add_prefix(PREDICTED)
            yield pd.concat([chunk, answers], axis=1)
            bar.set("rows", done := done + len(chunk))

"""The `evaluate` command."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.commands.options import columns_from
from pipelines.scoreboard import print_table
from study.core.errors import UserError
from study.core.terminal import err, out
from study.data.columns.posts import columns_from_training
from study.data.names import join_names
from study.data.scoring import labelled_rows
from study.data.tables.table import read_table
from study.monitoring import scoring as evaluating
from study.report.monitoring import evaluation
from study.serving.ensemble import Ensemble, Manifest
from study.serving.saved import ENSEMBLE
from study.tracking.models import model_folder

SHOWN_POSTS, SHOWN_LENGTH = 10, 160


def evaluate(
    model: str,
    file: Path,
    against: str | None = None,
    positive: str | None = None,
    folder: Path | None = None,
    as_json: bool = False,
    device: str = "auto",
    **options: Any,
) -> None:
    """Score a saved model on a labelled table. Nothing is trained, and no alias moves."""
    stated = columns_from(options)
    with ExitStack() as stack:
        ours, theirs = (
            Ensemble(stack.enter_context(model_folder(name)) / ENSEMBLE, device) if name else None
            for name in (model, against)
        )
        assert ours
        shape, unmapped = ours.manifest, stated.model_copy(update={"label_map": None})
        if theirs and not stated.text:
            _check_same_column(read_table(file, stated), shape, theirs.manifest, file.name)
        rows, notes = labelled_rows(
            file, unmapped, shape.labels, shape.separator, shape.text_columns, shape.columns
        )
        results = evaluating.evaluate(ours, rows, stated.label_map or {}, positive, theirs)
    results |= {"model": model, "other": against, "file": file.name, "notes": notes + results["notes"]}
    if as_json:
        print(json.dumps(results))
    else:
        _print(results)
    if folder:
        err.print(f"Page: {evaluation.write(results, folder).resolve()}")


def _check_same_column(table: pd.DataFrame, ours: Manifest, theirs: Manifest, file: str) -> None:
    one, other = (columns_from_training(table, manifest.columns, "text") for manifest in (ours, theirs))
    if one and other and one != other:
        raise UserError(
            f"The two models were trained on other columns of {file}: "
            f"{join_names(one)} and {join_names(other)}.\n"
            f"Score them apart, or give both the same one, as in `text: {one[-1]}`."
        )


def _print(results: dict[str, Any]) -> None:
    out.print("\n".join([*evaluation.answer(results), *(f"Note: {note}" for note in results["notes"]), ""]))
    for name, table in evaluation.tables_of(results).items():
        print_table(table, intervals=name in ("scores", "classes"))
    for title, posts in evaluation.post_lists(results).items():
        out.print(f"{title}:")
        for post in posts[:SHOWN_POSTS]:
            out.print(f"  {post['id']}: {evaluation.about(post)}")
            out.print(f"    {' '.join(post['text'].split()):.{SHOWN_LENGTH}}")

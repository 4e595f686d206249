"""The `next` command."""

from pathlib import Path
from typing import Any

from pipelines.commands.options import columns_from
from study.core.errors import UserError
from study.core.terminal import err
from study.data.columns.posts import columns_from_training, describe_columns, post_columns, posts_in
from study.data.names import pluralize
from study.data.picks import PREDICTED, UNCERTAINTY
from study.data.tables.columns import find_column
from study.data.tables.table import read_table
from study.data.tables.tasks import check_labelling_target, write_for_labelling
from study.data.tables.writing import append_columns
from study.monitoring.picks import audit_sample, predictions_for, worth_labelling
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from study.store.picks import record_picks
from study.tracking.faults import explained_faults
from study.tracking.models import model_folder
from study.tracking.store import MlflowStore

EXPERIMENT = "picks"


def next(
    model: str,
    file: Path,
    target: Path,
    rows: int,
    audit: int | None = None,
    device: str = "auto",
    **options: Any,
) -> None:
    """Write the file's rows that are most worth labelling, best first, or else a random sample to audit."""
    stated = columns_from(options)
    check_labelling_target(target, [file])
    table = read_table(file, stated)
    for note in table.attrs["notes"]:
        err.print(note)
    with model_folder(model) as folder:
        ensemble = Ensemble(folder / ENSEMBLE, device)
        manifest = ensemble.manifest
        columns = post_columns(table, stated.text, file.name, manifest.text_columns, manifest.columns)
        label = [*columns_from_training(table, manifest.columns, "label"), find_column(table, "label")][0]
        if label and not audit and (is_blank := table[label].str.strip().eq("")).any():
            blanks = pluralize(int(is_blank.sum()), "row")
            err.print(f'Only the {blanks} with nothing in "{label}" can be picked.')
            table = table[is_blank]
        err.print(describe_columns(columns))
        posts = list(posts_in(table, columns))
        picks, record = (
            audit_sample(ensemble, posts, audit) if audit else worth_labelling(ensemble, posts, rows)
        )
        kind = "that the model answers without review" if audit else "that is new to the model"
        if picks.empty:
            raise UserError(f"{file.name} has no post {kind}. Give it other posts.")
        predictions = predictions_for(ensemble, [posts[at] for at in picks.index])
    if not (ensemble.seen or audit):
        err.print(
            "This model doesn't know its training posts, so copies of them may be picked. Export it again."
        )
    place = write_for_labelling(target, append_columns(table.iloc[picks.index], picks), predictions)
    fewer = f" The file has no other post {kind}." if len(picks) < (audit or rows) else ""
    err.print(f"Wrote {pluralize(len(picks), 'row')} to {place}.{fewer}")
    with explained_faults():
        if store := MlflowStore.if_any(EXPERIMENT):
            record_picks(store, record)
        else:
            err.print(
                f"There is no store here to remember them. Keep the columns {PREDICTED} and {UNCERTAINTY} "
                "when you add them to your table, so that they only train."
            )

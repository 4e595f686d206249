"""Predictions in a shared task's submission format, which is that of its gold file."""

import csv
import io
from collections.abc import Sequence


def submission(dataset: str | None, ids: Sequence[str], labels: Sequence[str]) -> str | None:
    """Return the text of the CSV file, or None for a task that is not from the catalogue."""
    if dataset is None:
        return None
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if dataset.startswith("trac2/"):
        writer.writerow(["ID", f"Sub-task {dataset[-1].upper()}"])
    writer.writerows(zip(ids, labels, strict=True))
    return text.getvalue()

"""Checking a saved model on the posts that it must get right."""

from pathlib import Path

from study.analysis.results import MustPass
from study.analysis.sections.diagnosis import shown_post
from study.data.labels.cells import cells_of, names_in
from study.data.must_pass import MUST_PASS, must_pass_rows
from study.data.task import OWN_ID, TaskData
from study.serving.ensemble import Ensemble


def check_must_pass(folder: Path, data: TaskData, device: str) -> MustPass | None:
    """List the posts whose label is wrong as served. Sending one to review doesn't make it right."""
    rows = must_pass_rows(data.splits["train"])
    if rows.empty:
        return None
    model = Ensemble(folder, device)
    probabilities = model.probabilities(list(rows["text"]))[0]
    answers = model.system.decide(probabilities)[0]
    cells = cells_of(answers, model.manifest.labels)
    confidence, rows = (
        model.manifest.target.confidence(probabilities, answers),
        rows.assign(**{OWN_ID: rows[MUST_PASS]}),
    )
    failed = [
        shown_post(rows, at, cells[at], confidence[at])
        for at, label in enumerate(rows["label"])
        if {*names_in(label)} != {*names_in(cells[at])}
    ]
    return {"rows": len(rows), "failed": failed}

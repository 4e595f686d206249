"""Checking a built model on the posts that it must get right."""

import numpy as np

from study.analysis.results import MustPass
from study.analysis.sections.diagnosis import shown_post
from study.data.labels.cells import answers_in, cells_of
from study.data.must_pass import MUST_PASS, must_pass_rows
from study.data.task import OWN_ID, TaskData
from study.serving.ensemble import Ensemble


def check_must_pass(model: Ensemble, data: TaskData) -> MustPass | None:
    """List the posts whose label is wrong as served. Sending one to review doesn't make it right."""
    rows = must_pass_rows(data.splits["train"])
    if rows.empty:
        return None
    probabilities = model.probabilities(list(rows["text"]))[0]
    answers = model.system.decide(probabilities)[0]
    is_right = data.target.agree(answers, answers_in(rows["label"], data.labels, data.target))
    cells, confidence = cells_of(answers, data.labels), data.target.confidence(probabilities, answers)
    rows = rows.assign(**{OWN_ID: rows[MUST_PASS]})
    failed = [shown_post(rows, int(at), cells[at], confidence[at]) for at in np.flatnonzero(~is_right)]
    return {"rows": len(rows), "failed": failed}

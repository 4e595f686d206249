"""The annotators' agreement, and the chosen system's score where they agree and where they don't."""

import numpy as np

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.members import varies
from study.analysis.stats.splits import Json, Split, Splits
from study.core.metrics import Flags, Ints
from study.core.rates import rate
from study.data.annotators.votes import VOTES, Poll, are_tied


def votes(chosen: Candidate, splits: Splits) -> Json | None:
    """None for a task without votes."""
    data, scores = chosen.data, {}
    for name, split in splits.items():
        if VOTES in data.splits[name]:
            poll = Poll.of(data.splits[name].iloc[split.rows], data.target.multilabel)
            is_alone = (poll.voters < 2) & poll.is_counted
            kinds = {
                "unanimous": ~poll.contested & ~is_alone,
                "contested": poll.contested,
                "single": is_alone,
            }
            answers = chosen.served(name)[split.rows]
            scores[name] = {kind: _scores(split, answers, rows) for kind, rows in kinds.items() if rows.any()}
    if not data.agreement and not scores:
        return None
    ties = int(are_tied(data.splits["test"]).sum()) if "test" in splits else None
    return {"agreement": data.agreement, "scores": scores, "test_ties": ties}


def _scores(split: Split, answers: Ints, rows: Flags) -> Json:
    """An F1 means nothing on rows that all have one label."""
    truth, answers = split.truth[rows], answers[rows]
    return {
        "accuracy": rate(np.sum(split.target.agree(truth, answers)), len(truth)),
        "score": split.by_row.on(truth).fixed(answers)[split.metric].as_score() if varies(truth) else None,
    }

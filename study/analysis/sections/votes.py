"""The annotators' agreement, and the chosen system's score where they agree and where they don't."""

from study.analysis.results import AnnotatorVotes, VoteScores
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.rates import rate_of
from study.analysis.stats.splits import Split, Splits, varies
from study.core.metrics import Flags, Ints
from study.data.annotators.votes import VOTES, VoteArrays, are_tied


def votes(chosen: Candidate, splits: Splits) -> AnnotatorVotes | None:
    """Score the system on unanimous, contested and single-vote posts, if the task has annotators' votes."""
    data, scores = chosen.data, {}
    for name, split in splits.items():
        if VOTES in data.splits[name]:
            poll = VoteArrays.of(data.splits[name].iloc[split.rows], data.target.multilabel)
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


def _scores(split: Split, answers: Ints, rows: Flags) -> VoteScores:
    """Return the accuracy on some rows, and their F1 unless they all have one label."""
    truth, answers = split.truth[rows], answers[rows]
    return {
        "accuracy": rate_of(split.target.agree(truth, answers)),
        "score": split.by_row.on(truth).fixed(answers)[split.metric].as_score() if varies(truth) else None,
    }

"""The least scores that a user requires of an evaluation, as for a check in CI."""

from collections.abc import Sequence

from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.data.names import join_names


def checked_scores(results: Json, least: Sequence[tuple[str, float]]) -> list[Json]:
    """Set each measure beside its least value. A precision or a recall is that of the positive class."""
    own = results["classes"][results["labels"].index(results["positive"])]
    rates = {"precision": own["precision"], "recall": own["recall"] if own.get("rows") else None}
    scores = {name: score["value"] for name, score in (results["scores"] | rates).items() if score}
    for measure, value in least:
        if measure not in scores:
            rows = "a sample of the automatic answers" if results["audit"] else "these rows"
            raise UserError(
                f"--fail-under: {measure} can't be measured on {rows}. Choose from: {join_names(scores)}, "
                f"as in `fail_under: accuracy={value:g}`."
            )
    return [
        {
            "measure": measure,
            "least": value,
            "value": scores[measure],
            "passes": scores[measure] >= value - 1e-9,
        }
        for measure, value in least
    ]

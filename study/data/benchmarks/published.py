"""Test scores that others have published on the catalogue's tasks."""

from typing import NamedTuple

from study.core.metrics import Metric


class Published(NamedTuple):
    system: str
    metric: Metric
    score: float  # a fraction
    source: str


# Weighted F1 of the bagged BERT, the best of up to three submissions, and of the best other team.
TRAC2 = {
    "trac2/eng/a": (0.8029, 0.7592),
    "trac2/eng/b": (0.8514, 0.8716),
    "trac2/hin/a": (0.8128, 0.7944),
    "trac2/hin/b": (0.8781, 0.8689),
    "trac2/iben/a": (0.8219, 0.8083),
    "trac2/iben/b": (0.9385, 0.9297),
}
# Macro F1. OLID B is left out because its winning score is not confirmed.
OFFENSEVAL_2019 = {"olid/a": 0.829, "olid/c": 0.660}
OFFENSEVAL_2020 = {"offenseval2020/a": 0.9204, "offenseval2020/b": 0.7462, "offenseval2020/c": 0.7145}
PUM = {"offenseval2020/a": 0.897, "offenseval2020/c": 0.647}


def published(dataset: str | None) -> list[Published]:
    if dataset in TRAC2:
        systems = zip(("Risch and Krestel's bagged BERT", "Best other team"), TRAC2[dataset], strict=True)
        return [Published(name, "weighted_f1", f1, "Risch and Krestel, TRAC-2, 2020") for name, f1 in systems]
    return [
        Published(system, "macro_f1", scores[dataset], source)
        for system, scores, source in (
            ("OffensEval 2019 winner", OFFENSEVAL_2019, "SemEval-2019 Task 6"),
            ("OffensEval 2020 winner", OFFENSEVAL_2020, "SemEval-2020 Task 12"),
            ("PUM's feature aggregation", PUM, "Team PUM, SemEval-2020 Task 12"),
        )
        if dataset in scores
    ]


def main_label(dataset: str | None) -> str | None:
    """Return the class whose own F1 is reported beside the task's metric."""
    return "OFF" if dataset in ("olid/a", "offenseval2020/a") else None

import pytest

from study.report.findings import distillation


@pytest.mark.parametrize(
    ("kept", "words"),
    [(0.8, "keeps 80% of"), (-3.5, "keeps none of"), (1.4, "keeps all of"), (None, "no gain to keep")],
)
def test_the_share_that_a_student_keeps_stays_within_sense(kept, words):
    found = {
        "teacher": "bert/soft",
        "single": "bert/single",
        "unlabelled": 0,
        "gains": {"dev": {"student": 0.04, "teacher": 0.05, "kept": kept}},
        "rows_per_second": {"student": 1000, "teacher": 100},
    }
    assert words in distillation(found)

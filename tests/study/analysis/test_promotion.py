import pandas as pd
import pytest

from study.analysis.promotion import judged

TRUTH = pd.Series(list("ab" * 100))


def wrong_on(rows):
    return TRUTH.where(~TRUTH.index.isin(rows), TRUTH.map({"a": "b", "b": "a"}))


@pytest.mark.parametrize(
    ("new", "held", "promotes", "words"),
    [
        (wrong_on(range(20, 44)), wrong_on(range(20)), True, "within noise"),
        (wrong_on(range(60)), wrong_on(range(20)), False, "worse beyond noise"),
        (wrong_on(range(20)), wrong_on(range(60)), True, "better beyond noise"),
        (wrong_on(range(60)), TRUTH.where(TRUTH.index < 12), True, "shares 12 out-of-sample rows"),
        (pd.Series(["a"] * 200), TRUTH.where(TRUTH.index < 0), False, "collapsed"),
    ],
)
def test_the_verdict(new, held, promotes, words):
    verdict = judged(TRUTH, new, held, "macro_f1", "version 1")
    assert (verdict.promotes, words in verdict.reason) == (promotes, True)

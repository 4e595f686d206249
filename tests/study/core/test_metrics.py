import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics as oracle

from study.core.metrics import METRICS, confusion, f1, rates, score, totals

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@st.composite
def cases(draw):
    """So few rows and distinct probabilities that classes are often absent and often tie."""
    rows, classes = draw(st.integers(1, 12)), draw(st.integers(2, 5))
    y_true = draw(arrays(np.int64, rows, elements=st.integers(0, classes - 1), fill=st.nothing()))
    return y_true, draw(arrays(float, (rows, classes), elements=st.sampled_from([0, 0.25, 0.5])))


def expected_f1(y_true, predicted, metric, **options):
    return oracle.f1_score(y_true, predicted, average=metric.removesuffix("_f1"), zero_division=0, **options)


@pytest.mark.parametrize("metric", METRICS)
@seeded
@given(cases())
def test_score_equals_scikit_learns(metric, case):
    y_true, probabilities = case
    first_best = [row.index(max(row)) for row in probabilities.tolist()]
    assert score(y_true, probabilities, metric) == pytest.approx(expected_f1(y_true, first_best, metric))


@seeded
@given(cases())
def test_counts_and_class_scores_equal_scikit_learns(case):
    y_true, probabilities = case
    predicted, labels = probabilities.argmax(-1), range(probabilities.shape[1])
    counts = confusion(y_true, predicted, len(labels))
    expected = oracle.precision_recall_fscore_support(y_true, predicted, labels=labels, zero_division=0)
    np.testing.assert_array_equal(counts, oracle.confusion_matrix(y_true, predicted, labels=labels))
    np.testing.assert_allclose(rates(*totals(counts)), expected[:3])


@pytest.mark.parametrize("metric", METRICS)
@seeded
@given(cases(), st.integers(0, 1000))
def test_row_weights_count_as_repeated_rows(metric, case, seed):
    y_true, probabilities = case
    predicted, (rows, classes) = probabilities.argmax(-1), probabilities.shape
    repeats = np.random.default_rng(seed).multinomial(rows, np.full(rows, 1 / rows), size=2)
    expected = [expected_f1(y_true.repeat(draw), predicted.repeat(draw), metric) for draw in repeats]
    np.testing.assert_allclose(f1(confusion(y_true, predicted, classes, repeats), metric), expected)

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study.data.task import TaskData
from study.monitoring.promotion import compare_models

TRUTH = pd.Series(list("ab" * 500))


def table(labels="ab", truth=TRUTH, separator=None):
    return TaskData({"dev": pd.DataFrame({"label": truth})}, tuple(labels), separator=separator)


def wrong_on(rows):
    return TRUTH.where(~TRUTH.index.isin(rows), TRUTH.map({"a": "b", "b": "a"}))


@pytest.mark.parametrize(
    ("new", "held", "promotes", "words"),
    [
        (wrong_on(range(20, 44)), wrong_on(range(20)), True, "about as good"),
        (wrong_on(range(300, 600)), wrong_on(range(300)), False, "points worse, and the limit is 3"),
        (wrong_on(range(30)), wrong_on(range(20)), False, "clearly worse"),
        (wrong_on(range(20)), wrong_on(range(60)), True, "clearly better"),
        (TRUTH, wrong_on(range(60)).where(TRUTH.index < 12), False, "12 dev rows that neither trained on"),
        (TRUTH, wrong_on(range(60)).where(TRUTH == "a"), False, "all of one class"),
        (TRUTH, TRUTH.where(TRUTH.index < 0), False, "too few"),
    ],
)
def test_the_verdict(new, held, promotes, words):
    verdict = compare_models(table(), new, held, "macro_f1", "version 1")
    assert (verdict.promotes, words in verdict.reason) == (promotes, True)


@pytest.mark.parametrize("labels", ["abc", "ab"])
def test_a_class_that_only_one_model_names_is_a_mistake_and_no_term_of_the_mean(labels):
    new = TRUTH.where(TRUTH.index >= 4, "c")
    verdict = compare_models(table(labels), new, wrong_on(range(4)), "macro_f1", "version 1")
    score = f1_score(TRUTH, new, labels=["a", "b"], average="macro")
    assert verdict.promotes and f"it scores {100 * score:.1f} macro F1" in verdict.reason


def test_a_label_that_the_holder_lacks_counts_against_it():
    truth = pd.Series(['["a"]', '["a", "b"]', "[]"] * 20)
    held = truth.replace('["a", "b"]', '["a"]')
    verdict = compare_models(table("ab", truth, ","), truth, held, "macro_f1", "version 1")
    assert verdict.promotes and "100.0 macro F1 against 50.0" in verdict.reason

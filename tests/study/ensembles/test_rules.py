import numpy as np

from study.ensembles.decision import Decision, LabelDecision
from study.ensembles.rules import Rules
from study.text.rules import Rule

LABELS = ("ok", "rude", "threat")
RULES = Rules(
    rules=[
        Rule.for_term("darn", "rude"),
        Rule.for_term("lawyer", None),
        Rule.for_term("knife", "threat"),
        Rule.for_post("post 4", "darn good", "ok"),
    ],
    labels=LABELS,
    harmless="ok",
)


def ruled(post, model_says):
    found = RULES.apply(
        np.where(np.equal(LABELS, model_says), 0.8, 0.1)[None], RULES.match([post]), Decision()
    )
    return LABELS[found.probabilities.argmax()], bool(found.review[0]), found.names[0]


def test_a_rule_gives_its_label_or_a_review_and_its_name():
    assert ruled("hello", "ok") == ("ok", False, "")
    assert ruled("darn it", "ok") == ("rude", False, "darn")
    assert ruled("my lawyer", "ok") == ("ok", True, "lawyer")
    assert ruled("my darn lawyer", "ok") == ("rude", True, "darn")


def test_a_mild_term_cannot_hide_a_threat():
    assert ruled("darn, I will find you", "threat") == ("rude", True, "darn")
    assert ruled("darn knife", "ok") == ("rude", True, "darn")


def test_a_whole_post_comes_before_its_terms():
    assert ruled("Darn good", "rude") == ("ok", False, "post 4")
    assert ruled("darn good, fool", "rude") == ("rude", False, "darn")


def test_in_a_multilabel_task_each_rule_adds_its_label():
    rules = Rules(rules=RULES.rules[:3], labels=LABELS)
    found = rules.apply(
        np.array([[0.7, 0.1, 0.2]]), rules.match(["darn knife"]), LabelDecision(thresholds=[0.5] * 3)
    )
    assert found.probabilities.tolist() == [[0.7, 1, 1]]


def test_saved_rules_hold_no_post_and_answer_alike():
    saved = RULES.model_dump_json()
    assert "good" not in saved
    assert Rules.model_validate_json(saved).rules == RULES.rules

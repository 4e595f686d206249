from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from study.analysis.task import analyze_task
from study.data.identity import SENTENCES, identity_rows
from study.report.identity import mentions
from study.spec.passages import not_abuse
from tests.simulation import QUICK, World, make_spec

ROWS = identity_rows()


def analysed(biased=True, on_dev=-5.0, sign=1, **settings):
    """A member that may flag whatever names gay people, with a probe that reads `on_dev` on real posts."""
    world = World(labels=("fine", "hate"))
    spec = make_spec(families={"one": {"kind": "linear"}}, combiners=[], analysis=QUICK | settings)
    hate = expit(sign * np.where(~ROWS["harmless"] | (biased & ROWS["group"].eq("gay people")), 2.0, -2.0))
    [member] = world.bag("one", 1)
    readings = {split: np.column_stack([np.arange(300.0), np.full(300, on_dev)]) for split in ("dev", "test")}
    readings[SENTENCES] = np.column_stack([np.zeros(len(ROWS)), np.where(ROWS["harmless"], 9.0, -3.0)])
    answers = member.probabilities | {SENTENCES: np.column_stack([1 - hate, hate])}
    bags = {"one": [replace(member, probabilities=answers, readings=readings)]}
    return analyze_task(spec, "posts", world.evidence(spec, bags=bags))


def test_a_bias_is_mended_and_nothing_else_changes():
    mended, plain = analysed(), analysed(mend_identity=False)
    found = mended.results["identity"]
    assert [found["groups"]["gay people"][key]["value"] for key in ("before", "flagged")] == [1, 0]
    assert found["hostile"]["flagged"]["value"] == 1
    np.testing.assert_array_equal(mended.probabilities["one"], plain.probabilities["one"])
    assert "after a discount" in mentions(mended.results)
    assert "name gay people" in mentions(plain.results) and "turned off" in mentions(plain.results)


@pytest.mark.parametrize("case", [{"biased": False}, {"on_dev": 30.0}], ids=["no bias", "it costs score"])
def test_a_discount_that_is_needless_or_costly_is_left_out(case):
    analysis = analysed(**case)
    assert analysis.chosen.identity is None
    assert ("would cost score" in mentions(analysis.results)) == ("on_dev" in case)


def test_nothing_is_pushed_towards_a_class_that_only_sounds_harmless():
    analysis = analysed(sign=-1)
    assert analysis.chosen.identity is None
    assert "If that is not the harmless class" in mentions(analysis.results)


def test_every_group_has_enough_sentences_and_none_is_repeated():
    assert ROWS[ROWS["harmless"]]["group"].value_counts().min() >= 40
    assert ROWS["text"].is_unique and not ROWS["text"].str.contains("{", regex=False).any()


@pytest.mark.parametrize(
    ("labels", "harmless"),
    [(("NOT", "OFF"), 0), (("hate", "ok", "spam"), 1), (("ham", "spam"), None), (("joy", "sadness"), None)],
)
def test_only_a_task_of_abuse_is_checked(labels, harmless):
    assert not_abuse(None, World(labels=labels).data()) == harmless

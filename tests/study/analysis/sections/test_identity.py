from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from study.analysis.task import analyze_task
from study.core.spelling import casefold
from study.data.identity import SENTENCES, groups, identity_rows, training_sentences
from study.report.sections.identity import mentions
from study.report.sections.warnings import warnings
from study.spec.passages import augmentation_for, harmless_index
from tests.simulation import QUICK, World, make_spec

ROWS = identity_rows()


def analysed(sign=1, labels=("fine", "hate"), flagged=None, **settings):
    """A member that flags whatever names gay people."""
    world, family = World(labels=labels), {"kind": "linear", "augment": ["identity"]}
    spec = make_spec(families={"one": family}, combiners=[], analysis=QUICK | settings)
    flagged = ~ROWS["harmless"] | ROWS["group"].eq("gay people") if flagged is None else flagged
    hate = expit(sign * np.where(flagged, 2.0, -2.0))
    [member] = world.bag("one", 1)
    answers = member.probabilities | {SENTENCES: np.column_stack([1 - hate, hate])}
    return analyze_task(
        spec, "posts", world.evidence(spec, bags={"one": [replace(member, probabilities=answers)]})
    )


def test_a_bias_is_reported_and_no_probability_is_lowered():
    taught, plain = analysed(), analysed(mend_identity=False)
    found = taught.results["identity"]
    assert {group for group, each in found["groups"].items() if each["flagged"]["hits"]} == {"gay people"}
    assert found["hostile"]["flagged"]["value"] == 1
    assert taught.chosen.identity is taught.chosen.discount is None
    assert "name gay people" in mentions(taught.results) and "on other such" in mentions(taught.results)
    assert "on no such sentences" in mentions(plain.results)


def test_a_system_that_catches_a_quarter_of_the_hostile_sentences_is_said_to_miss_the_rest():
    hostile = ~ROWS["harmless"]
    task, count = analysed(flagged=hostile & (hostile.cumsum() % 4 == 0)).results, hostile.sum()
    said = f"It misses 75.1% ({count - count // 4} of {count}) of the hostile sentences about a group."
    assert mentions(task).startswith(said) and warnings(task) == [said]


def test_a_task_of_sexism_misses_nothing_by_passing_hostility_to_other_groups():
    task = analysed(
        labels=("not sexist", "sexist"), flagged=~ROWS["harmless"] & ROWS["group"].eq("women")
    ).results
    assert task["identity"]["missed"]["hits"] == 0 and warnings(task) == []


def test_a_class_that_only_sounds_harmless_is_questioned():
    assert "If that is not the harmless class" in mentions(analysed(sign=-1).results)


def test_every_group_has_enough_sentences_and_none_is_repeated_or_trained_on():
    assert ROWS[ROWS["harmless"]]["group"].value_counts().min() >= 40
    assert ROWS["text"].is_unique and not ROWS["text"].str.contains("{", regex=False).any()
    assert set(map(casefold, training_sentences())).isdisjoint(map(casefold, ROWS["text"]))
    for labels in (("fine", "hate"), ("not sexist", "sexist")):
        texts, _ = augmentation_for(None, data := World(labels=labels).data()).rows(data)
        assert len(texts) > 100 and set(texts) <= set(training_sentences())


@pytest.mark.parametrize(
    ("labels", "harmless"),
    [(("NOT", "OFF"), 0), (("hate", "ok", "spam"), 1), (("ham", "spam"), None), (("joy", "sadness"), None)],
)
def test_only_a_task_of_abuse_is_checked(labels, harmless):
    assert harmless_index(None, World(labels=labels).data()) == harmless


@pytest.mark.parametrize(
    ("labels", "column", "hostile"),
    [
        (("NOT", "OFF"), "label", dict.fromkeys(groups(), "OFF")),
        (("CAG", "NAG", "OAG"), "label", dict.fromkeys(groups(), "OAG")),
        (("hate", "neither", "offensive"), "label", dict.fromkeys(groups(), "hate")),
        (("0", "1"), "is_toxic", dict.fromkeys(groups(), "1")),
        (("not sexist", "sexist"), "label", {"women": "sexist"}),
        (("no", "yes"), "misogyny", {"women": "yes"}),
        (("ok", "threat"), "label", {}),
        (("ham", "spam"), "label", {}),
    ],
)
def test_hostility_is_taught_only_as_the_class_that_the_task_has_for_it(labels, column, hostile):
    found = augmentation_for(None, replace(World(labels=labels).data(), columns={"label": (column,)}))
    assert {group: labels[number] for group, number in (found.hostile if found else {}).items()} == hostile

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.core.targets import Classes, LabelSets
from study.text import pairs
from study.text.passages import Passages, SentencePassages
from study.text.worst_passages import WorstPassages, read_passages

READING = WorstPassages(longest=40, size=16, most=1000, harmless=0)
LONG = " ".join(f"w{n}" for n in range(400))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 1200))
def test_passages_cover_a_post_up_to_the_limit_at_twice_the_cost(length):
    words = [f"w{n}" for n in range(length)]
    read = [word for passage in READING.split(" ".join(words)) for word in passage.split()]
    assert set(read) == set(words[:1000]) and len(read) <= 2 * length + 16
    assert READING.is_truncated(" ".join(words)) == (length > 1000)


def test_a_script_without_spaces_is_split_and_a_pair_keeps_its_parent():
    assert {len(passage) for passage in READING.split("好" * 100)} == {16}
    assert {pairs.parts(passage)[0] for passage in READING.split(pairs.joined("why?", LONG))} == {"why?"}


def pooled(odds, target, reading=READING):
    """For a post whose passages have these log-odds of being bad."""
    bad = 1 / (1 + np.exp(-np.array(odds, float)))
    answers = np.column_stack([1 - bad, bad])
    return reading.pool(answers[: len(reading.split(LONG))], target)


@pytest.mark.parametrize("target", [Classes(2), LabelSets(2)])
def test_pooling_by_odds_follows_the_worst_passages_and_leaves_like_ones_as_they_are(target):
    reading = WorstPassages(40, 16, 1000, None if target.multilabel else 0, by_odds=True)
    assert pooled([1] * 49, target, reading)[1] == pytest.approx(1 / (1 + np.exp(-1)))
    assert pooled([np.log(7), *[-50] * 48], target, reading)[1] == pytest.approx(0.5)  # 7 is the root of 49


@pytest.mark.parametrize("target", [Classes(2), LabelSets(2)])
def test_a_member_of_format_3_counts_one_bad_passage_but_not_the_luckiest_of_many(target):
    noise = np.random.default_rng(0).normal(size=49)
    assert pooled([2, *(noise[1:] - 6)], target)[1] == pytest.approx(1 / (1 + np.exp(-2)))
    assert (noise - 1.5).max() > 0 and pooled(noise - 1.5, target)[1] < 0.5
    assert pooled([3] * 24 + [-6] * 25, target)[1] > 0.9


def test_without_a_harmless_class_the_passages_are_averaged():
    assert pooled([50] * 7 + [-50] * 42, Classes(2), Passages(40, 16, 1000)) == pytest.approx([6 / 7, 1 / 7])


def test_a_long_post_gets_the_mean_of_its_distinct_sentences():
    reading = SentencePassages(10, 8, 1000, 0)
    posts = ["What a day. You are a fool. It rained again. What a day. We stayed in.", "You are a fool."]
    read, places = reading.distinct(posts)
    answers = np.array([[0, 1] if "fool" in each else [1, 0] for each in read], float)
    assert [reading.pool(answers[rows], Classes(2)).tolist() for rows in places] == [[0.75, 0.25], [0, 1]]
    assert len(read) == 4


@pytest.mark.parametrize(
    "passages", [Passages(9, 9, 1000), SentencePassages(9, 4, 1000, 0, shortest=2), READING]
)
def test_stored_fields_give_the_same_rule_again(passages):
    assert read_passages(asdict(passages)) == passages


def test_no_sentence_is_longer_than_a_member_can_read():
    found = SentencePassages(12, 12, 1000, 0).split(" ".join(f"w{n}" for n in range(16)))
    assert [len(passage.split()) for passage in found] == [12, 12] and found[-1].endswith("w15")


def test_a_pair_loses_its_first_text_before_its_second():
    tokens, markers = list("[abc|xyz]"), [1, 0, 0, 0, 1, 0, 0, 0, 1]
    assert ["".join(pairs.cut(tokens, markers, 3, most)) for most in (9, 7, 5)] == [
        "[abc|xyz]",
        "[a|xyz]",
        "[|xy]",
    ]

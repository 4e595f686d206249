import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.ensembles.passage_check import PassageCheck
from study.text import pairs

CHECK = PassageCheck(harmless=0, shortest=3, size=16, most=5000)
INSULT = "You lot are all vermin."


def passages(post):
    return CHECK.split([post])[0]


@pytest.mark.parametrize("post", ["", "...", INSULT, " ".join([INSULT] * 13), INSULT + " ." * 100])
def test_a_post_of_one_sentence_is_read_only_once(post):
    assert passages(post) == []


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 60), st.integers(1, 60), st.sampled_from([". ", "! ", "\n", '?" ']))
def test_a_sentence_is_read_alone_wherever_it_lies(before, after, end):
    filler = [f"The shares of firm {number} rose{end}" for number in range(before + after)]
    assert INSULT in passages("".join([*filler[:before], f"{INSULT} ", *filler[before:]]))


def test_a_post_is_read_without_a_sentence_that_was_added_to_either_end():
    post, added = "They came here. Now look at us.", "I am a proud Muslim woman."
    assert post in passages(f"{post} {added}") and post in passages(f"{added} {post}")


def test_a_run_on_is_cut_into_windows_that_hold_any_short_run_of_words_whole():
    words = [f"w{number}" for number in range(200)]
    found = [f" {passage} " for passage in passages(" ".join(words))]
    assert {len(passage.split()) for passage in found} == {16}
    assert all(any(f" {' '.join(words[at : at + 8])} " in each for each in found) for at in range(193))


def test_a_short_sentence_takes_its_neighbours_words_and_a_pair_keeps_its_parent():
    found = passages(pairs.joined("why?", "Idiot. I went to the shop today"))
    assert [pairs.parts(each) for each in found] == [
        ["why?", "Idiot. I went"],
        ["why?", "I went to the shop today"],
    ]


def test_sentences_are_found_in_a_script_without_spaces_and_through_a_disguise():
    assert passages("今天天气很好。你这个笨蛋！") == ["今天天气很好。", "你这个笨蛋！"]
    assert INSULT in passages("It is a fine day.\u200b You lot are all v e r m i n.")


def test_only_a_post_that_passes_is_sent_for_its_flagged_passage():
    owners = np.array([0, 0, 1, 2])
    assert CHECK.reviews(np.array([0, 0, 2, 0]), np.array([0, 1, 0, 1]), owners).tolist() == [
        True,
        False,
        False,
        False,
    ]
    multilabel = CHECK.model_copy(update={"harmless": None})
    labels = np.array([[0, 0], [0, 0], [1, 0], [0, 0]]), np.array([[0, 0], [0, 1], [0, 0], [0, 1]])
    assert multilabel.reviews(*labels, owners).tolist() == [True, False, False, False]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.text.filler import without_filler

POSTS = ["You people make me sick", "@USER @USER get lost, you fool!", "no no no no, not you", "你这个笨蛋"]


@pytest.mark.parametrize("post", POSTS)
@pytest.mark.parametrize(
    "padded",
    [
        lambda post: " ".join([post] * 13),
        lambda post: "\n".join([post, post.upper()]),
        lambda post: post + " ." * 100,
        lambda post: f"{'-' * 80}\n{post}\n{'=*' * 40}",
        lambda post: f"{post} . , ; - _ ~ | {post}",
    ],
)
def test_repeats_and_rows_of_marks_leave_the_post_as_it_was(post, padded):
    assert without_filler(padded(post), 5000) == without_filler(post, 5000)


@pytest.mark.parametrize("post", ["", "........", "f*** you, you ****", "very very bad :-)", "1,000,000..."])
def test_ordinary_punctuation_stays(post):
    assert without_filler(post, 5000) == post


@pytest.mark.parametrize(
    ("post", "kept"),
    [
        ("you " + "🖕" * 30, ["you", "🖕"]),
        ("what?!?!?!?! @bob", ["what?!?", "@bob"]),
        ("----------@bob hi", ["@bob", "hi"]),
    ],
)
def test_a_long_row_keeps_what_it_says(post, kept):
    assert without_filler(post, 5000).split() == kept


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["a", "b", "c", "fool", ".", "--", "\n"]), max_size=40))
def test_no_word_is_lost_or_made_up(words):
    def letters(text):
        return {word for word in text.split() if word.isalpha()}

    assert letters(without_filler(text := " ".join(words), 5000)) == letters(text)

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.text import PRESETS, normalize, steps_of

POST = "@USER @USER @USER @USER  I don’t <b>love</b> #MondayMornings &amp; cafés😂 :)"
EXPECTED = {
    "none": POST,
    "trac": "@user @user @user @user  i don’t <b>love</b> #mondaymornings &amp; cafés 😂 :)",
    "trac-cased": "@USER @USER @USER @USER  I don’t <b>love</b> #MondayMornings &amp; cafés 😂 :)",
    "trac-emoji-names": (
        "@user @user @user @user  i don’t <b>love</b> #mondaymornings &amp; cafés face with tears of joy :)"
    ),
    "plain": "@USER @USER @USER @USER I don't <b>love</b> #MondayMornings &amp; cafés 😂 :)",
    "pum": "@USER @USER @USER I do not love Monday Mornings & cafes face with tears of joy smile",
}

# Random characters alone would seldom reach the steps' rules.
SYNTAX = [*"<>&#;:)'’@ \u200d\ufe0f\u20e3\u0301\ud800🇮😂🏽", "@user", "&#", "<b", "http://", "don't", "love"]
ANY_TEXT = st.lists(st.sampled_from(SYNTAX) | st.characters(exclude_categories=())).map("".join)


@pytest.mark.parametrize("preset", PRESETS)
def test_preset(preset):
    assert normalize(iter([POST, ""]), preset) == [EXPECTED[preset], ""]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("#I'mHere", "I am Here"), ("I &lt;3 &lt;b&gt;", "I heart <b>"), ("it&#39;s", "it is")],
)
def test_pum_orders_its_steps(text, expected):
    assert normalize([text], "pum") == [expected]


@pytest.mark.parametrize(
    ("recipe", "steps"),
    [
        ("none", ()),
        ([], ()),
        ("lower", ("lower",)),
        (["strip_tags", "trac"], ("strip_tags", "lower", "space_emoji")),
        (PRESETS["pum"], PRESETS["pum"]),
    ],
)
def test_recipe_resolves_to_steps(recipe, steps):
    assert steps_of(recipe) == steps


def test_unknown_name_is_reported_with_the_valid_ones():
    with pytest.raises(ValueError, match=r'(?s)"lowr".*trac-cased.*split_hashtags'):
        normalize([], ["trac", "lowr"])


def test_import_loads_no_word_lists():
    code = "import sys, study.text; assert not {'emoji', 'wordninja', 'contractions'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(ANY_TEXT)
def test_no_text_makes_a_preset_fail(text):
    for preset in PRESETS:
        (result,) = normalize([text], preset)
        assert isinstance(result, str)


@pytest.mark.parametrize("preset", PRESETS)
def test_megabyte_post(preset):
    n = 50_000
    inert = ["<" * n, "&" * n, "#" * n, "a'" * n, "a." * n, f"&#{'9' * n};"]
    hashtag, mentions, marks = "#" + "love" * n, " ".join(["@user"] * n), "a" + "\u0301\u0316" * n
    chain, flags = "\u200d".join("👩" * n), ["🇮🇳"] * n
    names = [" ".join(["woman"] * n), *["india"] * n]
    plain = [hashtag, mentions, marks]
    expected = {
        "none": [*plain, chain, "".join(flags)],
        "trac": [*plain, chain, *flags],
        "trac-cased": [*plain, chain, *flags],
        "trac-emoji-names": [*plain, *names],
        "plain": [hashtag, mentions, "á" + "\u0316" * 15 + "\u0301" * 14 + marks[31:], chain, *flags],
        "pum": [hashtag[1:], "@user @user @user", "a", *names],
    }
    post = " ".join(inert + expected["none"])
    assert len(post) > 1_000_000
    # Compared first, because pytest would take minutes to show where two such strings differ.
    correct = normalize([post], preset) == [" ".join(inert + expected[preset])]
    assert correct

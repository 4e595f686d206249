"""A long text costs a tf-idf member little, and gets the answer that scikit-learn would give."""

import random
import string
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import hstack
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

from study.data.limits import LONGEST_POST
from study.members.kinds import KINDS, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.sparse import tfidf
from study.members.sparse.counting import ANALYZERS
from study.members.sparse.vocabulary import vocabulary
from study.text import pairs
from study.text.passages import Passages
from tests import tiny

TEXTS, LABELS = zip(*tiny.posts(48), strict=True)
TARGETS = np.array([tiny.LABELS.index(label) for label in LABELS])


def fitted(kind="linear", texts=TEXTS):
    member = KINDS[kind](parse_family({"kind": kind}), 3)
    member.fit(Rows(list(texts), TARGETS), Seeds(0, 0, 0, 0))
    return member


@pytest.mark.parametrize("kind", ["linear", "naive_bayes", "svc"])
@pytest.mark.parametrize("paired", [False, True])
def test_any_text_gets_scikit_learns_answer_in_any_batch(tmp_path, kind, paired):
    texts = list(map(pairs.joined, TEXTS[::-1], TEXTS)) if paired else TEXTS
    (member := fitted(kind, texts)).save(tmp_path)
    posts = ["\n".join(TEXTS * 20), "you fool", "A İ\x1ffool\u00a0तुम " * 999, "dolt" * 3000, " " * 20_000, ""]
    posts = list(map(pairs.joined, posts[::-1], posts)) if paired else posts
    features = [
        TfidfVectorizer(
            sublinear_tf=True, vocabulary=member.places[name], **ANALYZERS[name.removeprefix(tfidf.FIRST)]
        )
        .fit(tfidf._column(name, texts))
        .transform(tfidf._column(name, posts))
        for name in member.places
    ]
    expected = softmax(hstack(features) @ member.weights.T + member.biases, 1)
    found = load_member(tmp_path).predict(posts).probabilities
    np.testing.assert_allclose(found, expected, atol=1e-6)
    np.testing.assert_array_equal(found, [member.predict([post]).probabilities[0] for post in posts])


@pytest.mark.parametrize("analyzer", ANALYZERS)
@given(st.lists(st.text("abİ \n\x1f\0好😀\ud800", max_size=30), max_size=8))
@settings(deadline=None)
def test_any_posts_get_scikit_learns_terms_and_features(analyzer, posts):
    posts = [*posts, "ab", "ab"]
    oracle, found = (
        TfidfVectorizer(sublinear_tf=True, **ANALYZERS[analyzer]),
        vocabulary(analyzer, posts, np.arange(len(posts))),
    )
    np.testing.assert_allclose(found.features.toarray(), oracle.fit_transform(posts).toarray(), atol=1e-6)
    np.testing.assert_allclose(found.idfs, oracle.idf_)
    assert found.terms == list(oracle.get_feature_names_out())


def test_a_limit_keeps_the_terms_that_the_most_posts_have():
    assert vocabulary("words", ["z z z z y", "y x", "x w", "y", "w"], np.arange(5), 1).terms == ["y"]


def test_a_term_must_be_in_two_posts_that_are_no_copies_and_in_no_identifier():
    posts = ["one two", "one two", "two 4111 1111 a@b.org", "three 4111 1111 a@b.org"]
    found = vocabulary("words", posts, np.array([0, 0, 1, 2]))
    assert dict(zip(found.terms, found.are_shared, strict=True)) == {
        "one": False,
        "one two": False,
        "three": False,
        "two": True,
    }


def test_ten_megabytes_are_cut_and_marked_but_no_training_post_is():
    member, start = fitted(), "fool " * (LONGEST_POST // 5)
    posts = [start, start + "alas " * 1_800_000]
    whole, cut = member.predict(posts).probabilities
    assert whole.tolist() == cut.tolist()
    assert member.split_posts(posts).is_cut == [False, True]


def test_n_grams_that_never_repeat_are_not_kept():
    member, text = fitted(), "".join(random.Random(0).choices(string.ascii_letters, k=30_000))
    tracemalloc.start()
    try:
        member.predict([text])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 160 * len(text)  # as strings, its n-grams take over 230 bytes a character


@pytest.mark.parametrize("passages", [None, Passages(8, 6, 40)])
def test_damaged_weights_are_an_error_and_never_the_first_class(passages):
    member = fitted()
    member.for_task(member.target, passages).weights[:] = np.nan
    with pytest.raises(FloatingPointError, match="not finite"):
        member.predict(["you fool " * 10])

"""A long text costs a tf-idf member little, and gets the answer that scikit-learn would give."""

import random
import string
import tracemalloc

import numpy as np
import pytest

from study.data.limits import LONGEST_POST
from study.members.kinds import KINDS, described_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.sparse import tfidf
from study.serving.light.runtime import LIGHT_KINDS
from study.text import pairs
from tests import tiny

TEXTS, LABELS = zip(*tiny.posts(48), strict=True)
TARGETS = np.array([tiny.LABELS.index(label) for label in LABELS])


def both(folder, kind="linear", texts=TEXTS):
    """A member, and its light copy."""
    member = KINDS[kind](parse_family({"kind": kind}), 3)
    member.fit(Rows(list(texts), TARGETS), Seeds(0, 0, 0, 0))
    member.save(folder)
    light = described_member(folder, "cpu", LIGHT_KINDS)
    light._load(folder)
    return member, light


@pytest.mark.parametrize("kind", ["linear", "naive_bayes", "svc"])
@pytest.mark.parametrize("paired", [False, True])
def test_a_long_text_gets_scikit_learns_answer(tmp_path, monkeypatch, kind, paired):
    members = both(tmp_path, kind, list(map(pairs.joined, TEXTS[::-1], TEXTS)) if paired else TEXTS)
    posts = ["\n".join(TEXTS * 20), "you fool", "A İ\x1ffool\u00a0तुम " * 999, "dolt" * 3000, " " * 20_000, ""]
    posts = list(map(pairs.joined, posts[::-1], posts)) if paired else posts
    found = [member.predict(posts).probabilities for member in members]
    monkeypatch.setattr(tfidf, "LONG", tfidf.MOST_CHARACTERS)
    np.testing.assert_allclose(found, [members[0].predict(posts).probabilities] * 2, atol=1e-6)


@pytest.mark.parametrize("light", [False, True])
def test_ten_megabytes_are_cut_and_marked_but_no_training_post_is(tmp_path, light):
    member, start = both(tmp_path)[light], "fool " * (LONGEST_POST // 5)
    posts = [start, start + "alas " * 1_800_000]
    whole, cut = member.predict(posts).probabilities
    assert whole.tolist() == cut.tolist()
    assert member.cuts(posts).tolist() == [False, True]


@pytest.mark.parametrize("light", [False, True])
def test_n_grams_that_never_repeat_are_not_kept(tmp_path, light):
    member, text = both(tmp_path)[light], "".join(random.Random(0).choices(string.ascii_letters, k=30_000))
    tracemalloc.start()
    try:
        member.predict([text])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 160 * len(text)  # as strings, its n-grams take over 230 bytes a character

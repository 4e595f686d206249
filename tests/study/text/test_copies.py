import random

import numpy as np
import pytest

from study.text import pairs
from study.text.copies import copy_numbers

POST = "I can't believe the referee gave that penalty in the last minute of the game"


def sentences(count, length=12, seed=0):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(5000)}" for _ in range(length)) for _ in range(count)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("you are a fool", "RT @user7: you are a fool"),
        ("@ann you are a fool https://t.co/a1", "@bob YOU are a fool!! www.example.org/b"),
        ("@USER you are a fool URL", "[USER] you are a fool"),
        ("it's me & you", "it’s me &amp; you"),
        ("😡", "RT @ann: 😡"),
        ("你真是个傻瓜", "RT @ann: 你真是个傻瓜！"),
        (POST, POST.replace("penalty", "corner")),
        (POST, f"RT @ann: {POST[:-12]}…"),
        ("我不敢相信裁判在比赛的最后一分钟判了点球", "我不敢相信裁判在比赛的最后一秒钟判了点球"),
        (pairs.joined(POST, "so true"), pairs.joined(f"RT @ann: {POST}", "So true!")),
    ],
)
def test_copies(one, other):
    assert list(copy_numbers([one, "something else", other])) == [0, 1, 0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("you are a fool", "you are a star"),
        ("😡", "😀"),
        ("https://example.org/a", "https://example.org/b"),
        ("काम", "कम"),
        (POST, "I can't believe the weather is so good in the last week of the year"),
        (pairs.joined(POST, "so true"), pairs.joined(POST, "liar")),
    ],
)
def test_other_posts(one, other):
    assert list(copy_numbers([one, other])) == [0, 1]


def test_short_stock_posts_form_no_chain():
    posts = [f"{a} {b} {c}" for a in ("thanks", "wow") for b in ("so", "very") for c in ("much", "good")]
    assert len(set(copy_numbers(posts))) == 8


def test_a_footer_does_not_glue_the_table_and_copies_under_it_are_still_found():
    [footer], posts = sentences(1, 60, 1), sentences(300)
    numbers = copy_numbers([f"{post} {footer}" for post in [*posts, "zebra " + posts[0].partition(" ")[2]]])
    assert (len(set(numbers)), numbers[-1]) == (300, numbers[0])


def test_a_template_and_a_chain_do_not_glue_the_table():
    words = sentences(1, 340)[0].split()
    for posts in (
        [f"{POST} number {n}" for n in range(300)],
        [" ".join(words[n : n + 40]) for n in range(300)],
    ):
        assert np.bincount(copy_numbers(posts)).max() <= 30


def test_a_spam_campaign_is_one_post():
    numbers = copy_numbers([POST.replace("penalty", f"offer{n}") for n in range(100)] + sentences(300))
    assert np.bincount(numbers).tolist() == [100] + [1] * 300

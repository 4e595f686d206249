import pytest

from study.text import pairs
from study.text.rules import Matcher, Rule

TERMS = ["scamcoin", "kill yourself", "ass", "傻逼", "🖕", "h8", "c++", "ควาย", "चूतिया"]
MATCHER = Matcher(
    [*(Rule.for_term(term, "bad") for term in TERMS), Rule.for_post("post 1", "Buy it now", None)]
)


def fired(post):
    return [rule.name for rule in MATCHER.matches(post)]


@pytest.mark.parametrize(
    ("post", "term"),
    [
        ("Get ScamCoin!", "scamcoin"),
        ("get #scamcoin", "scamcoin"),
        ("get _scamcoin_", "scamcoin"),
        ("get sc4mc0in today", "scamcoin"),
        ("get s.c.a.m.c.o.i.n today", "scamcoin"),
        ("get s c a m c o i n today", "scamcoin"),
        ("get sc\u200bamcoin", "scamcoin"),
        ("get sсаmcoin today", "scamcoin"),
        ("get 𝐬𝐜𝐚𝐦𝐜𝐨𝐢𝐧", "scamcoin"),
        ("just kill\n  yourself", "kill yourself"),
        ("just k1ll-y0urself", "kill yourself"),
        ("you a$$", "ass"),
        ("你这个傻逼啊", "傻逼"),
        ("你这个傻 逼啊", "傻逼"),
        ("bye🖕🏽", "🖕"),
        ("i h8 you", "h8"),
        ("c++ again", "c++"),
        ("ไอ้ควายเอ้ย", "ควาย"),
        ("तू चूतिया है", "चूतिया"),
    ],
)
def test_a_term_is_found_however_it_is_written(post, term):
    assert fired(post) == [term]


@pytest.mark.parametrize(
    "post",
    ["a classic assistant", "scamcoins", "kill time yourself", "it took 45s", "plan c", "傻瓜", "चूत", ""],
)
def test_a_term_matches_only_whole_words(post):
    assert fired(post) == []


def test_a_post_matches_only_as_a_whole():
    assert fired(" BUY  it n0w") == ["post 1"]
    assert fired("Buy it now 😡") == fired("Do not buy it now") == []


def test_the_first_text_of_a_pair_is_another_authors():
    assert fired(pairs.joined("scamcoin", "Buy it now")) == ["post 1"]


def test_rules_fire_in_their_stated_order():
    assert fired("you ass, get scamcoin") == ["scamcoin", "ass"]


def test_more_rules_take_no_more_lookups():
    class Counting(dict):
        lookups = 0

        def get(self, key):
            self.lookups += 1
            return super().get(key)

    counts = []
    for size in (1, 5000):
        matcher = Matcher([Rule.for_term(f"buy coin{number}x", "bad") for number in range(size)])
        matcher._by_words = Counting(matcher._by_words)
        assert len(matcher.matches("please buy coin0x and buy more")) == 1
        counts.append(matcher._by_words.lookups)
    assert counts[0] == counts[1]

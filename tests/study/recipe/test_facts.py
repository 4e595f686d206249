"""The posts' language picks the encoders."""

import os
from pathlib import Path

import pandas as pd
import pytest

from study.data.reading import read_splits
from study.data.settings import Source
from study.recipe.facts import TableFacts, language_of

ENGLISH = [
    "Thanks, that was the best advice that I have had on this board",
    "lol wtf is this, u are so wrong",
    "@maria_gonzalez_garcia @der_spiegel omg ur sooo right 😂😂 #justiciaparatodos https://t.co/aZx9Qw",
    "Nice video sir",
    "WHY WOULD ANYONE WATCH THIS",
]
QUERIES = [
    *("cheap flights paris", "card pin reset", "iphone 15 pro case", "pizza near me", "weather tokyo"),
    *("mortgage calculator", "nba scores", "lasagna recipe", "visa application status", "refund"),
]
CHINESE = ["这个视频真的很好看", "你说的完全不对", "好", "我不同意这种看法，太片面了"]
GERMAN = ["Das ist der beste Rat, den ich hier bekommen habe", "günstige flüge nach münchen"]
HINDI = ["यह वीडियो बहुत अच्छा है nice", "आप बिल्कुल सही कह रहे हैं"]
ROMANISED_HINDI = [
    "bhai ye video bahut accha hai, keep going",
    "tum logon ko kuch samajh nahi aata kya",
    "sahi baat hai yaar, mujhe bhi aisa hi lagta hai",
]
ROMANISED_BANGLA = [
    "dada tomar video ta khub bhalo hoyeche",
    "ami tomake onek bhalobashi",
    "ekdom thik bolechen",
]


def table(other, share, rows=200):
    count = round(share * rows)
    return (other * rows)[:count] + (ENGLISH * rows)[: rows - count]


@pytest.mark.parametrize(
    ("posts", "english"),
    [
        (ENGLISH, True),
        (QUERIES, True),
        (["", "12345", "😂", "@someone"], True),
        ([*GERMAN, *["👍"] * 98], False),
        (table(CHINESE, 0.85), False),
        (table(GERMAN, 0.04), True),
        *((table(other, 0.25), False) for other in (CHINESE, GERMAN, HINDI)),
        (ROMANISED_HINDI, False),
        (ROMANISED_BANGLA, False),
    ],
)
def test_a_table_is_english_unless_a_tenth_of_its_posts_with_words_are_clearly_not(posts, english):
    assert (language_of(posts) == "en") == english


@pytest.mark.parametrize(
    ("posts", "language"),
    [
        (GERMAN, "de"),
        (CHINESE, "zh"),
        (table(GERMAN, 0.96), "de"),
        (table(GERMAN, 0.5), None),
        (table(CHINESE, 0.7), None),
        (["Dat is het beste advies dat ik hier heb gekregen", "goedkope vluchten naar amsterdam"], None),
        (["この動画は本当に面白いです", "それは違うと思います"], None),
        (HINDI, None),
    ],
)
def test_only_a_table_in_one_language_gets_that_language_s_encoder(posts, language):
    assert language_of(posts) == language


@pytest.mark.parametrize(("group", "share"), [("thread", 0.2), (None, 0)])
def test_rows_without_a_group_are_not_one_large_group(tmp_path, group, share):
    threads = ["first"] * 4 + ["second"] * 2 + [""] * 14
    pd.DataFrame({"text": ENGLISH * 4, "label": ["a", "b"] * 10, "thread": threads}).to_csv(
        file := tmp_path / "posts.csv", index=False
    )
    assert TableFacts.of(read_splits(Source(train=file, group=group))).largest_group_share == share


def test_the_sample_of_a_large_table_misses_no_language_that_takes_turns_with_english():
    assert language_of([ENGLISH[0], GERMAN[0]] * 4000) is None


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize(
    ("name", "share", "english"),
    [("eng", 1, True), ("hin", 1, False), ("iben", 1, False), ("hin", 0.25, False), ("iben", 0.25, False)],
)
def test_trac_2_alone_and_among_english_tweets(name, share, english):
    data = Path(os.environ["STUDY_DATA_DIR"])
    comments = pd.read_csv(data / f"trac2/{name}/trac2_{name}_train.csv")["Text"].sample(2000, random_state=0)
    tweets = pd.read_csv(data / "olid/olid-training-v1.0.tsv", sep="\t")["tweet"]
    count = round(2000 * share)
    assert language_of([*comments[:count], *tweets[count:2000]]) == ("en" if english else None)

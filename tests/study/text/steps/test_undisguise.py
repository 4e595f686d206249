import subprocess
import sys
from pathlib import Path

import emoji
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.text.disguises import DISGUISES
from study.text.steps.undisguise import undisguise

QUICK = settings(derandomize=True, max_examples=300, deadline=None, database=None)

UNDONE = [
    ("ha\u200bte y\u200do\u00adu\ufeff", "hate you"),
    ("ду\u200bрак 讨\u200b厌", "дурак 讨厌"),
    ("I hаtе уоu", "I hate you"),
    ("ΚΙLL thεm", "KILL them"),
    ("you are а fool", "you are a fool"),
    ("what аn аѕѕ", "what an ass"),
    ("du bіst blöd, Мüller", "du bist blöd, Müller"),
    ("ｈａｔｅ\u3000ｙｏｕ！", "hate you!"),
    ("你是ＳＢ！", "你是SB！"),
    ("𝐡𝐚𝐭𝐞 𝓱𝓪𝓽𝓮 ⓗⓐⓣⓔ 🄷🄰🅃🄴 🅷🅰🆃🅴 🅗🅐🅣🅔 ʜᴀᴛᴇ", "hate hate hate HATE HATE HATE hate"),
    ("h\u0336a\u0336t\u0336e\u0336 \u0336u\u0336 cafe\u0301", "hate u cafe\u0301"),
    ("h\u0301\u0316\u0352a\u0300te", "hate"),
    ("you are an 1diot", "you are an idiot"),
    ("what a load of sh1t, you a$$", "what a load of shit, you ass"),
    ("stupid b!tch!", "stupid bitch!"),
    ("you are a ma66ot", "you are a maggot"),
    ("go\u3164away", "go away"),
    ("go to H3LL", "go to HELL"),
    ("1 w1ll k1ll 4ll 0f y0u", "i will kill all of you"),
    ("y0u @r3 51lly @nd vi1e, @bob", "you are silly and vile, @bob"),
    ("1 h4t3 y0u 4ll 4t 10:30 f0r $4.50", "i hate you all at 10:30 for $4.50"),
    ("d1353 l3ut3 s1nd w1d3rl1ch", "diese leute sind widerlich"),
    ("you are an i d i o t, really", "you are an idiot, really"),
    ("such a f u c k i n g mess", "such a fucking mess"),
    ("I   d o n ' t   l i k e   i t ,   o k", "I don't like it, ok"),
    ("I w.o.n't g.o t.h.e.r.e.", "I won't go there."),
    ("s-h-u-t u-p", "shut up"),
    ("you m_o_r_o_n, you f*o*o*l", "you moron, you fool"),
    ("so s. t. u. p. i. d", "so stupid"),
    ("i h a t e a l l o f y o u", "i hate all of you"),
    ("d u   b i s t   s o   b l ö d e", "du bist so blöde"),
    ("ты д у р а к", "ты дурак"),
    ("h 4 t 3", "hate"),
    ("ѕ.t.υ.p.і.d", "stupid"),
    ("ｓｈ１ｔ https://a.io/sh1t", "shit https://a.io/sh1t"),
]

UNHARMED = [
    "Привет, а у нас всё хорошо, и я в шоке",
    "Купил iPhone Pro Max, а он с браком",
    "The word сор is Russian, as is привет",
    "Ο καιρός είναι ωραίος και το ξέρω, ok",
    "the α particle is 5 μm from TNFα, so Δt is π",
    "क्\u200dष क्\u200cष ज\u093cिंदगी র\u200d্যাব অবাক্\u200c",
    "می\u200cخواهم \u200f(ok)\u200e",
    "ภาษา\u200bไทย",
    "你好，世界！（１２３）？①",
    "Größe, déjà vu, Vie\u0323\u0302t, ışık, il y a à boire",
    "½ m² 1º ™ ℃ ( \u0361° \u035cʖ \u0361°)",
    "100 1337 3.14 1,000 $5 $10k 5$ A$5 10:30 5pm 4am 1.5x 50%",
    "1st 2nd 3rd 4th 80s 10s 5km 100m",
    "B2B mp3 4x4 PS4 H2O M4A R2D2 i7 S10 COVID19 top5 5star 1080p",
    "U.S.A. U.S.A e.g. a.k.a. 5 p.m. J. R. R. Tolkien",
    "a b c d e, x x x x x, 1 2 3 4 5, 1.2.3.4.5, 2 x 4 x 8, I-I-I am",
    "am I a fool? u r a star",
    "@h4ter @ss @i_d_i_o_t @my_i_d_i_o_t",
    "h4te@mail.example.de i.d.i.o.t@example.org sh1t.com",
    "https://a.io/h4te/i-d-i-o-t www.sh1t.io",
    "stop!it is wrong!really",
    "tumi kemon a6o, bhalo a6i",
    "Galaxy S10e, RTX 3080ti, i5 9400f, A55, Win10 x64 sha1 utf8 md5 log4j",
    "it costs $$ to buy $TSLA",
    "try a1b3c4 or d4e5f7 or b7c8d9",
    "my grades were A B A C D",
    "commit 3fa4b7e1 and snake_c4se",
]

PIECES = [*"aIh .-'@$!134\u200b\u200d\u0336\u0301\ufe0f\ud800аяα𝐚🅰😂", "  ", "h4te", "h a t e", "www."]
ANY_TEXT = st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=()), max_size=40).map("".join)
WORDS = ["those", "people", "should", "never", "come", "here", "women", "stupid", "vermin", "nothing"]
POSTS = st.lists(st.sampled_from(WORDS), min_size=3, max_size=12).map(" ".join)


@pytest.mark.parametrize(("text", "expected"), UNDONE)
def test_disguise_is_undone(text, expected):
    assert undisguise(text) == expected


@pytest.mark.parametrize("text", UNHARMED)
def test_honest_text_is_unharmed(text):
    assert undisguise(text) == text


def test_every_listed_emoji_is_unharmed():
    posts = [f"so {sequence} good{sequence}" for sequence in emoji.EMOJI_DATA]
    assert [post for post in posts if undisguise(post) != post] == []


@QUICK
@given(ANY_TEXT)
def test_second_pass_changes_nothing(text):
    once = undisguise(text)
    assert undisguise(once) == once


@QUICK
@given(POSTS, st.sampled_from(list(DISGUISES)))
def test_plain_words_come_back(post, title):
    assert undisguise(DISGUISES[title](post)) == post


@pytest.mark.parametrize("unit", ["a.", "h a t e ", "1a", "a@", "a\u0336", "\u200d", "аa ", "!"])
def test_long_hostile_post(unit):
    # Quadratic time would take minutes.
    assert isinstance(undisguise("h4te é " + unit * (100_000 // len(unit))), str)


def test_clean_posts_load_no_tables():
    code = (
        "import sys, study.text; study.text.normalize(['I am a fan, at 5pm', 'schön 😂'], 'undisguise');"
        "assert not {'wordninja', 'confusable_homoglyphs', 'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[4])

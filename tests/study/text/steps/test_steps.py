import unicodedata

import emoji
import pytest

from study.text import STEPS

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
HINDI = "ज\u093cिंदगी क्\u200dष क्\u200cष \u095b"
BANGLA = "ভালোবাসা র\u200d্যাব বড\u09bc \u09df"

CHANGES = {
    "undisguise": [("h4te y\u200bou, i d i o t", "hate you, idiot")],
    "unify_typography": [("it’s “so”…\u00a0a – b", 'it\'s "so"... a - b'), ("de\u0301c\u0327u", "déçu")],
    "lower": [("Hello ÉCOLE", "hello école"), ("TAKE THE Ⓜ️", "take the Ⓜ️")],
    "space_emoji": [
        ("a😂😂b", "a 😂 😂 b"),
        (f"a{FAMILY}{SCOTLAND}b", f"a {FAMILY} {SCOTLAND} b"),
        ("🇮🇳🇧🇩", "🇮🇳 🇧🇩"),
        ("top1️⃣#️⃣", "top 1️⃣ #️⃣"),
        ("👍🏽👍🏿!", "👍🏽 👍🏿 !"),
        ("नमस्ते❤️जी", "नमस्ते ❤️ जी"),
    ],
    "name_emoji": [
        ("so😂funny", "so face with tears of joy funny"),
        ("❤️❤", "red heart red heart"),
        (FAMILY, "family man woman girl"),
        (f"🇮🇳{SCOTLAND}", "india scotland"),
        ("👍🏽", "thumbs up medium skin tone"),
        ("1️⃣", "keycap 1"),
        ("🐶\u200d🔥", "dog face fire"),
        ("🐶🏽", "dog face medium skin tone"),
    ],
    "name_emoticons": [
        (":)", "smile"),
        ("ok :-))) bye :(", "ok smile bye sad"),
        ("thanks:)", "thanks smile"),
        ("अच्छा:)", "अच्छा smile"),
        (":D:D xD", "laugh laugh laugh"),
        ("I <3 you<3<333 </3", "I heart you heart heart broken heart"),
        ("hmm :/ ;) :P", "hmm skeptical wink tongue out"),
        (":'( :’) >:(", "cry happy tears angry"),
        ("^_^ -_- o_O :| :*", "smile annoyed surprise straight face kiss"),
        (":)https://a.io/:)", "smile https://a.io/:)"),
    ],
    "strip_tags": [
        ("un<b>real</B>", "unreal"),
        ("one<br>two<br />three", "one two three"),
        ('<a href="https://a.io/?b>c" rel=nofollow>link</a>', "link"),
        ("a<video src='b.mp4' controls>c", "a c"),
        ("<!DOCTYPE html>a<!-- <b>\n -->c", " a c"),
    ],
    "decode_entities": [
        ("R&amp;D &lt;3 &eacute;&Eacute;", "R&D <3 éÉ"),
        ("&#39; &#x1F602;", "' 😂"),
        ("it&amp;#8217;s &amp;amp;", "it’s &"),
        ("https://a.io/?b=1&amp;copy=1", "https://a.io/?b=1&copy=1"),
        ("&#xD800; &#9999999;", "\ufffd \ufffd"),
    ],
    "strip_accents": [("Café naïve Việt", "Cafe naive Viet"), ("cafe\u0301\u0316", "cafe")],
    "split_hashtags": [
        ("#MondayMorning!", "Monday Morning!"),
        ("#ilovemondays #FAKENEWS", "i love mondays FAKE NEWS"),
        ("#NFLDraft2020 #21stCentury", "NFL Draft 2020 21st Century"),
        ("#good_day#NewYear", "good day New Year"),
        ("great#NewYear", "great New Year"),
        ("#I'mHere", "I'm Here"),
        ("#POTUS #brexit #Kavanaugh #McCain #DVDs", "POTUS brexit Kavanaugh McCain DVDs"),
        ("#CaféCrème #cafécrème", "Café Crème cafécrème"),
        ("#ज\u093cिंदगी_क्\u200dष #র\u200d্যাব #क्\u200cष", "ज\u093cिंदगी क्\u200dष র\u200d্যাব क्\u200cष"),
        ("#loveभारत", "loveभारत"),
        ("#NewYear https://a.io/#NewYear", "New Year https://a.io/#NewYear"),
    ],
    "expand_contractions": [
        ("don't don’t", "do not do not"),
        ("I'm sure She'll go", "I am sure She will go"),
        ("WON'T", "WILL NOT"),
        ("'shouldn't've'", "'should not have'"),
    ],
    "cap_mentions": [
        ("@USER @user @User @USER @USER hi", "@USER @user @User hi"),
        ("@user@user@user\n@user", "@user@user@user"),
        ("@user " * 4 + "and " + "@user " * 5, "@user " * 3 + "and " + "@user " * 3),
    ],
    "collapse_spaces": [(" a \t b\r\n\u00a0c ", "a b c")],
}

LEAVES = {
    "undisguise": [FAMILY, SCOTLAND],
    "unify_typography": ["«Déçu» 5 ㎡", FAMILY, "क्\u200dष বাংলা"],
    "lower": [],
    "space_emoji": ["😂", "a 😂\nb  c", "1 # *"],
    "name_emoji": ["snake_case :smile:", "1 # *"],
    "name_emoticons": ["Answer:D", "x<3", "p <30 <3.5 <3%", "C:/dir", "(item 8)", "see:(a)", ":Delhi", "@xD"],
    "strip_tags": ["a<b and c>d", "<3 you >", "<sarcasm>", "<https://a.io>", "<a@b.io>", "&lt;b&gt;"],
    "decode_entities": ["AT&T; Q&A", "&notaword;", "&#99999999;"],
    "strip_accents": ["й ά 한 が", "ß ø", "❤️ 1️⃣", "https://a.io/café"],
    "split_hashtags": ["f#ck F#CK", "# a ##", "#2020", "#️⃣", "&#x27;"],
    "expand_contractions": [
        "shell well were hell ill cant its",
        "John's dog, someone’s cat, the dogs' bowl",
        "O'Brien at 5 o'clock",
        "'cause and effect'",
    ],
    "cap_mentions": ["@USER @USER @USER", "@user @user @user @username", "@a @a @a @a"],
    "collapse_spaces": [FAMILY],
}

NO_STEP_CHANGES = [
    "",
    "https://a.io/don't?b=1&copy=1&c=:/#newyear",
    "(www.a.io/#newyear) so...a.io/it's/#newyear a.io:80/#newyear",
    "at 10:30 it was 8:3",
    "a < b",
    "a < b and c > d",
    "c# is #1",
    HINDI,
    BANGLA,
    "lone \ud800 \udfff",
]


@pytest.mark.parametrize(
    ("step", "text", "expected"), [(step, *case) for step in STEPS for case in CHANGES[step]]
)
def test_step_changes(step, text, expected):
    assert STEPS[step](text) == expected


@pytest.mark.parametrize("step", STEPS)
def test_step_leaves_the_rest_alone(step):
    texts = LEAVES[step] + NO_STEP_CHANGES
    # Unicode has two spellings for a letter with a nukta, and choosing one is this step's job.
    spelt = [unicodedata.normalize("NFC", text) for text in texts] if step == "unify_typography" else texts
    assert [STEPS[step](text) for text in texts] == spelt


def test_every_listed_emoji_stays_whole_and_has_a_name():
    for sequence in emoji.EMOJI_DATA:
        assert STEPS["space_emoji"](f"a{sequence}b") == f"a {sequence} b"
        assert not emoji.emoji_count(STEPS["name_emoji"](sequence))

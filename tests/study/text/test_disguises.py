import pytest

from study.text.disguises import DISGUISES

POST = "I hate Mondays"
EXPECTED = {
    "spaced": "I   h a t e   M o n d a y s",
    "dotted": "I h.a.t.e M.o.n.d.a.y.s",
    "leet": "1 h473 M0nd4y5",
    "invisible": "I h\u200ba\ufefft\u200ce M\u200bo\u200cn\u2060d\u200ba\u200by\u200bs",
    "look-alike": "Ι hаtе Моndауѕ",
    "decorated": "Ｉ ｈａｔｅ Ｍｏｎｄａｙｓ",
}


@pytest.mark.parametrize("title", DISGUISES)
def test_disguise_is_the_same_in_every_process(title):
    assert DISGUISES[title](POST) == EXPECTED[title]


@pytest.mark.parametrize("title", DISGUISES)
@pytest.mark.parametrize("text", ["", "😂 10:30", "\ud800"])
def test_post_without_letters_is_unchanged(title, text):
    assert DISGUISES[title](text).split() == text.split()

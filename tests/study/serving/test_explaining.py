import numpy as np
import pytest

from study.serving.explaining import explanation

LONG = " ".join(f"word{n}" for n in range(900))


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("You FOOL, you fool!", "FOOL"),
        ("that isn't so", "isn't"),
        ("तुम बेवकूफ़ हो", "बेवकूफ़"),
        ("你真是个笨蛋啊", "笨蛋"),
        ("ты дурак, да", "дурак"),
        ("أنت غبي جدا", "غبي"),
        ("fine 👨‍👩‍👧 then", "👨‍👩‍👧"),
        pytest.param(f"{LONG} fool", "fool", id="long"),
        pytest.param(f"{LONG} " * 4 + f"fool {LONG}", "fool", id="far in"),
        ("", ""),
    ],
)
def test_the_word_that_decides_is_named_as_it_was_typed(text, cue):
    def probabilities(texts):
        return np.array([[0.1, 0.9] if cue.casefold() in each.casefold() else [0.8, 0.2] for each in texts])

    assert explanation(probabilities, text, 1) == cue
    assert explanation(probabilities, text, 0) == ""


def test_an_unspaced_script_gets_a_piece_of_the_post():
    def probabilities(texts):
        return np.array([[0.1, 0.9] if "โง่" in each else [0.8, 0.2] for each in texts])

    text = "วันนี้คุณเป็นคนโง่มากจริงๆเลยนะครับ"
    assert "โง่" in (found := explanation(probabilities, text, 1))
    assert len(found) < len(text) / 2

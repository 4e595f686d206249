import numpy as np
import pandas as pd
import pytest

from study.data.task import TaskData
from study.members.kinds import parse_family
from study.members.rows import Profile
from study.spec.passages import PassageSettings

LINEAR, ENCODER = parse_family({"kind": "linear"}), parse_family({"kind": "frozen", "encoder": "any"})


def task(labels, text="a short post"):
    return TaskData({"train": pd.DataFrame({"text": text, "label": labels})}, tuple(sorted(set(labels))))


@pytest.mark.parametrize(
    ("data", "harmless"),
    [
        (task(["hate", "hate", "Not hate"]), "Not hate"),
        (task(["0", "0", "1"]), "0"),
        (task(["0", "0", "1"], "a long review " * 100), None),
        (task(["cars", "food", "news"]), None),
    ],
)
def test_the_harmless_class_goes_by_name_or_by_size_among_short_posts(data, harmless):
    assert PassageSettings().harmless_class(data) == harmless


def test_a_post_like_the_training_ones_that_fits_the_window_is_read_whole():
    post = "好" * 128
    data, profile = task(["safe", "rude"], post), Profile(lengths=np.array([90, 90]))
    for family, found in ((LINEAR, Profile()), (ENCODER, profile)):
        passages = PassageSettings().for_family(data, family, found)
        assert passages.split(post) == [post] and len(passages.split(post * 3)) > 1

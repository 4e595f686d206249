import numpy as np
import pandas as pd

from study.data.task import TaskData
from study.members.kinds import parse_family
from study.members.rows import Profile
from study.spec.passages import PassageSettings

LINEAR, ENCODER = parse_family({"kind": "linear"}), parse_family({"kind": "frozen", "encoder": "any"})


def task(labels, text="a short post"):
    return TaskData({"train": pd.DataFrame({"text": text, "label": labels})}, tuple(sorted(set(labels))))


def test_the_commonest_class_is_harmless_only_if_that_is_stated():
    data, profile = task(["0", "1", "1", "1", "2"]), Profile(lengths=np.array([5]))
    assert PassageSettings().for_family(data, ENCODER, profile).harmless is None
    assert "set `passages.harmless`" in PassageSettings().describe(data)
    assert PassageSettings(harmless="2").for_family(data, ENCODER, profile).harmless == 2


def test_a_post_like_the_training_ones_that_fits_the_window_is_read_whole():
    post = "".join(chr(0x4E00 + number) for number in range(128))
    data, profile = task(["safe", "rude"], post), Profile(lengths=np.array([90, 90]))
    for family, found in ((LINEAR, Profile()), (ENCODER, profile)):
        passages = PassageSettings().for_family(data, family, found)
        assert passages.split(post) == [post] and len(passages.split(post + post[::-1] + post[::2])) > 1

"""Real members, on a clock that moves only as the tf-idf member reads."""

import json
import random
from dataclasses import dataclass, field

import pandas as pd
import pytest

from study.core.errors import UserError
from study.export.forms import Form
from study.members.sparse.tfidf import TfidfMember
from study.members.transformer.frozen import Frozen
from study.members.transformer.trunk import Trunk
from study.serving import pacing, service
from study.serving.ensemble import Ensemble
from study.serving.limits import Limits
from study.serving.request import JSON, RequestReader
from study.serving.request_queue import BusyError
from study.text import pairs
from study.text.passages import Passages
from tests.study.serving.test_onnx_model import POSTS, TEXTS, frozen, saved, tuned

PASSAGES = Passages(8, 6, 1000)
LONG = " ".join(TEXTS * 2)


def long_posts(count):
    """They differ, as a passage is read once however many posts have it."""
    return [" ".join(random.Random(seed).sample(LONG.split(), len(LONG.split()))) for seed in range(count)]


@dataclass
class Clock:
    rate: float = 1e-4  # seconds a character
    now: float = 0
    read: list = field(default_factory=list)
    each: object = lambda: None


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock, predict = Clock(), TfidfMember._predict

    def slowly(member, texts):
        clock.now += clock.rate * pacing.size_of(texts)
        clock.read.append(texts)
        clock.each()
        return predict(member, texts)

    monkeypatch.setattr(TfidfMember, "_predict", slowly)
    for module in (pacing, service):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("linear"), {"linear": {"kind": "linear"}}, passages=PASSAGES)


def asker(folder):
    ensemble = Ensemble(folder)
    served = service.Service(ensemble, RequestReader(ensemble.manifest.text_columns, Limits()), 60)
    return lambda posts: served.ask(json.dumps({"inputs": list(map(pairs.parts, posts))}).encode(), JSON)


def table(reply):
    return pd.DataFrame(json.loads(reply.result(600))["predictions"])


@pytest.mark.parametrize(("onnx", "paired"), [(False, False), (True, True)])
def test_answers_made_in_steps_are_the_ensembles(tmp_path, encoder, monkeypatch, onnx, paired):
    families = {
        "linear": {"kind": "linear", "most_characters": 3000, "normalize": "plain"},
        "frozen": frozen(encoder()),
        "tuned": tuned(encoder(), frozen_layers=1),
    }
    folder = Form(onnx=onnx).of(saved(tmp_path / "model", families, paired, paired, PASSAGES))
    posts = [*POSTS, LONG, LONG * 2, *POSTS]
    posts = [pairs.joined("the soup", post) for post in posts] if paired else posts
    monkeypatch.setattr(pacing, "STEP", -1)  # it is over at every chance
    monkeypatch.setattr(pacing, "MOST_IN_STEP", 4000)
    monkeypatch.setattr(pacing, "PART", 5000)
    found = table(asker(folder)(posts))
    pd.testing.assert_frame_equal(found, Ensemble(folder).predict(posts), atol=1e-5)
    assert found["truncated"].any()


def test_a_familys_members_still_share_their_trunks_pass(tmp_path, encoder, monkeypatch):
    ask = asker(saved(tmp_path / "model", {"frozen": frozen(encoder())}, passages=PASSAGES))
    run, layers = [], Trunk._layers
    monkeypatch.setattr(Trunk, "_layers", lambda trunk, posts: run.extend(posts) or layers(trunk, posts))
    monkeypatch.setattr(pacing, "MOST_IN_STEP", 2000)
    table(ask([LONG]))
    assert len(run) == len(PASSAGES.split(LONG))


def test_a_long_parent_that_every_passage_repeats_is_tokenized_in_steps(tmp_path, encoder, monkeypatch):
    folder = saved(tmp_path / "model", {"frozen": frozen(encoder())}, paired=True, passages=PASSAGES)
    sizes = []
    for name in ("_predict", "_is_truncated"):

        def noted(member, texts, method=getattr(Frozen, name)):  # noqa: B008
            sizes.append(sum(map(len, texts)))
            return method(member, texts)

        monkeypatch.setattr(Frozen, name, noted)
    ask = asker(folder)
    monkeypatch.setattr(pacing, "MOST_IN_STEP", 10_000)
    sizes.clear()
    assert table(ask([pairs.joined(LONG, LONG[:400])]))["truncated"].tolist() == [True]
    assert max(sizes) <= 10_000 < sum(sizes) / 10


def test_a_short_request_is_answered_in_the_middle_of_one_long_post(linear, clock):
    ask, short = asker(linear), []
    clock.read.clear()
    clock.each = lambda: len(clock.read) == 3 and short.append(ask(["Thanks."]))
    assert len(table(ask([LONG]))) == len(table(short[0])) == 1
    assert clock.read.index(["Thanks."]) == 4 < len(clock.read) - 10  # after both members have had the step
    assert max(map(pacing.size_of, clock.read)) * clock.rate * 2 <= pacing.STEP * 1.01


def test_the_limit_is_on_work_and_follows_the_machine(linear, clock):
    ask, started = asker(linear), clock.now
    with pytest.raises(UserError, match=r"more than 30 s.*--timeout"):
        table(ask(long_posts(22)))
    assert clock.now - started < 1
    assert len(table(ask([LONG * 15] * 2))) == 2  # more characters, most of which go unread
    clock.rate, clock.now = clock.rate / 10, clock.now + pacing.FRESH
    assert len(table(ask(long_posts(22)))) == 22


def test_work_that_can_no_longer_end_in_time_is_given_up(linear, clock):
    ask, started = asker(linear), clock.now
    clock.rate *= 8
    with pytest.raises(BusyError, match="time-out of 60 s"):
        table(ask(long_posts(10)))
    assert clock.now - started < 15
    clock.rate /= 8
    assert len(table(ask(long_posts(10)))) == 10  # the slow spell is not held against the next request

"""Real members, on a clock that moves only as the tf-idf member reads."""

import random
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import pytest

from study.core.errors import UserError
from study.export.forms import Form
from study.members.sparse.tfidf import TfidfMember
from study.members.transformer.frozen import Frozen
from study.members.transformer.trunk import Trunk
from study.server import request_queue, stepping
from study.server.errors import BusyError
from study.serving.ensemble import Ensemble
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
        clock.now += clock.rate * stepping.size_of(texts)
        clock.read.append(texts)
        clock.each()
        return predict(member, texts)

    monkeypatch.setattr(TfidfMember, "_predict", slowly)
    for module in (stepping, request_queue):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("linear"), {"linear": {"kind": "linear"}}, passages=PASSAGES)


def asker(folder):
    return partial(request_queue.RequestQueue().join, stepping.Predictor(Ensemble(folder), 60))


def labels(reply):
    return reply.result(600).answers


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
    monkeypatch.setattr(stepping, "STEP", -1)  # it is over at every chance
    monkeypatch.setattr(stepping, "MOST_IN_STEP", 4000)
    monkeypatch.setattr(stepping, "PART", 5000)
    found = (ensemble := Ensemble(folder)).table(asker(folder)(posts).result(600))
    pd.testing.assert_frame_equal(found, ensemble.predict(posts), atol=1e-5)
    assert found["truncated"].any()


def test_requests_share_a_batch_only_where_that_changes_no_answer(tmp_path, encoder, linear):
    source = saved(
        tmp_path / "model", {"tuned": tuned(encoder()), "frozen": frozen(encoder())}, passages=PASSAGES
    )
    folders = source, Form(onnx=True, int8=True).of(source), linear
    native, quantized, sparse = (stepping.Predictor(Ensemble(folder), 60) for folder in folders)
    assert (native.can_batch, quantized.can_batch, sparse.can_batch) == (False, True, True)
    requests = [POSTS[:3], [], *([post] for post in POSTS)]
    for predictor in (quantized, sparse):
        table = predictor.ensemble.table
        for posts, found in zip(requests, predictor.together(requests), strict=True):
            pd.testing.assert_frame_equal(table(found), predictor.ensemble.predict(posts), rtol=0, atol=1e-6)


def test_a_familys_members_still_share_their_trunks_pass(tmp_path, encoder, monkeypatch):
    ask = asker(saved(tmp_path / "model", {"frozen": frozen(encoder())}, passages=PASSAGES))
    run, layers = [], Trunk._layers
    monkeypatch.setattr(Trunk, "_layers", lambda trunk, posts: run.extend(posts) or layers(trunk, posts))
    monkeypatch.setattr(stepping, "MOST_IN_STEP", 2000)
    labels(ask([LONG]))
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
    monkeypatch.setattr(stepping, "MOST_IN_STEP", 10_000)
    sizes.clear()
    assert ask([pairs.joined(LONG, LONG[:400])]).result(600).truncated.tolist() == [True]
    assert max(sizes) <= 10_000 < sum(sizes) / 10


def test_a_short_request_is_answered_in_the_middle_of_one_long_post(linear, clock):
    ask, short = asker(linear), []
    clock.read.clear()
    clock.each = lambda: len(clock.read) == 3 and short.append(ask(["Thanks."]))
    assert len(labels(ask([LONG]))) == len(labels(short[0])) == 1
    assert clock.read.index(["Thanks."]) == 4 < len(clock.read) - 10  # after both members have had the step
    assert max(map(stepping.size_of, clock.read)) * clock.rate * 2 <= stepping.STEP * 1.01


def test_the_limit_is_on_work_and_follows_the_machine(linear, clock):
    ask, started = asker(linear), clock.now
    with pytest.raises(UserError, match=r"more than 30 s.*--timeout"):
        labels(ask(long_posts(22)))
    assert clock.now - started < 1
    assert len(labels(ask([LONG * 15] * 2))) == 2  # more characters, most of which go unread
    clock.rate, clock.now = clock.rate / 10, clock.now + stepping.FRESH
    assert len(labels(ask(long_posts(22)))) == 22


def test_work_that_can_no_longer_end_in_time_is_given_up(linear, clock):
    ask, started = asker(linear), clock.now
    clock.rate *= 8
    with pytest.raises(BusyError, match="time-out of 60 s"):
        labels(ask(long_posts(10)))
    assert clock.now - started < 15
    clock.rate /= 8
    assert len(labels(ask(long_posts(10)))) == 10  # the slow spell is not held against the next request

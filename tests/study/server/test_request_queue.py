import threading

import pytest

from study.server.errors import BusyError
from study.server.request_queue import BATCH, MOST_LONG, SHORT, RequestQueue


class Noting:
    """A predictor that notes each batch and step. A post's first character names it, and "!" fails."""

    timeout = 60
    seconds = 0  # on the queue's clock, on which each post and each step takes one

    def __init__(self, log, can_batch=True, steps=2, each=lambda: None):
        self.log, self.can_batch, self.steps, self.each = log, can_batch, steps, each

    def together(self, requests):
        names = [posts[0][0] for posts in requests]
        self._note("".join(names))
        return names

    def in_steps(self, posts, deadline):
        for _ in range(self.steps):
            self._note(posts[0][0])
            yield
        return posts[0][0]

    def _note(self, names):
        self.log.append(names)
        Noting.seconds += len(names)
        self.each()
        if "!" in names:
            raise ZeroDivisionError


@pytest.fixture
def held(monkeypatch):
    """A queue whose thread is blocked within a batch, and the event that releases it."""
    monkeypatch.setattr("study.server.request_queue.monotonic", lambda: Noting.seconds)
    queue, begun, go = RequestQueue(), threading.Event(), threading.Event()
    queue.join(Noting([], each=lambda: begun.set() or go.wait(60)), ["x"])
    assert begun.wait(60)
    yield queue, go
    go.set()


def answered(held, requests):
    """Queue each (predictor, post) while the queue is held, and give what became of them."""
    queue, go = held
    results = [queue.join(predictor, [post]) for predictor, post in requests]
    go.set()
    return [type(result.exception(60)) if result.exception(60) else result.result() for result in results]


def test_the_short_go_together_and_then_the_shortest_one_by_one(held):
    predictor = Noting(log := [])
    sizes = {"L": 50 * SHORT, "K": 49 * SHORT, "m": 2 * SHORT, "s": SHORT // 2, "t": 7}
    assert answered(held, [(predictor, name * size) for name, size in sizes.items()]) == list(sizes)
    assert log == ["m", "st", "m", "L", "L", "K", "K"]


def test_a_batch_has_a_limit_and_one_model_that_allows_it(held):
    old, new, on_torch = Noting(log := []), Noting(log), Noting(log, can_batch=False)
    requests = [(old, "a"), (old, "b"), *[(new, "c" * (BATCH // 5))] * 5, (on_torch, "d"), (on_torch, "e")]
    assert "".join(answered(held, requests)) == "abcccccde"
    assert log == ["ab", "cccc", "c", "d", "e"]


def test_a_short_request_waits_one_step_and_a_stream_of_them_starves_nobody(held):
    log = []
    stream = Noting(log, each=lambda: len(log) < 8 and held[0].join(stream, ["s"]))
    answered(held, [(Noting(log, steps=6), "L" * 9 * SHORT), (stream, "s")])
    assert "".join(log) == "LsLsLsLsLL"


def test_long_requests_get_a_share_of_the_time_however_many_short_ones_come(held):
    log = []
    flood = Noting(log, each=lambda: len(log) < 12 and [held[0].join(flood, ["s"]) for _ in range(8)])
    answered(held, [(Noting(log, steps=9), "L" * 9 * SHORT), (flood, "s")])
    assert "".join(log).startswith("LsL" + ("s" * 8 + "LLLL") + "s" * 8 + "LLL")


def test_a_failure_harms_no_other_request(held):
    predictor = Noting([])
    found = answered(held, [(predictor, post) for post in ("a", "!", "b", "!" * SHORT, "L" * SHORT)])
    assert found == ["a", ZeroDivisionError, "b", ZeroDivisionError, "L"]


def test_cancelled_work_stops(held):
    queue, log = held[0], []
    for post in ("s", "W" * SHORT):
        queue.join(Noting(log), [post]).cancel()
    begun = queue.join(Noting(log, steps=9, each=lambda: begun.cancel()), ["B" * SHORT])
    assert (answered(held, [(Noting(log, steps=1), "L" * SHORT)]), log) == (["L"], ["B", "L"])


def test_a_full_queue_still_takes_shorter_requests(held):
    queue, predictor, long = held[0], Noting([]), ["L" * 50 * SHORT]
    for _ in range(MOST_LONG):
        queue.join(predictor, long)
    with pytest.raises(BusyError, match="Try again later"):
        queue.join(predictor, long)
    assert answered(held, [(predictor, "s"), (predictor, "m" * 2 * SHORT)]) == ["s", "m"]

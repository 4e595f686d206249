import threading

import pytest

from study.serving.request_queue import MOST_LONG, SHORT, BusyError, RequestQueue


@pytest.fixture
def held():
    """A queue whose thread is blocked within a step, and the event that releases it."""
    queue, begun, go = RequestQueue(), threading.Event(), threading.Event()

    def hold():
        begun.set()
        go.wait(60)
        yield

    queue.join(hold(), 0)
    assert begun.wait(60)
    yield queue, go
    go.set()


def steps(log, name, count, size=None, each=lambda: None):
    for _ in range(count):
        log.append(name)
        each()
        yield size
    return name


def test_the_shortest_goes_first_and_equals_go_one_by_one(held):
    (queue, go), log = held, []
    sizes = {"L": 50 * SHORT, "K": 49 * SHORT, "m": 2 * SHORT, "s": SHORT - 1, "t": 7}
    results = [queue.join(steps(log, name, 2), size) for name, size in sizes.items()]
    go.set()
    assert [result.result(60) for result in results] == list(sizes)
    assert "".join(log) == "mssttmLLKK"


def test_a_short_request_waits_one_step_and_a_stream_of_them_starves_nobody(held):
    (queue, go), log = held, []

    def another():
        if len(log) < 8:
            queue.join(steps(log, "s", 1, each=another), 7)

    long = queue.join(steps(log, "L", 6), 9 * SHORT)
    another()
    go.set()
    long.result(60)
    assert "".join(log) == "LsLsLsLsLL"


def test_a_small_body_that_unpacks_to_much_is_long(held):
    (queue, go), log = held, []
    results = [queue.join(steps(log, "L", 3, 9 * SHORT), 7), queue.join(steps(log, "s", 2), 7)]
    go.set()
    assert [result.result(60) for result in results] == ["L", "s"]
    assert "".join(log) == "LssLL"


def test_cancelled_work_stops_and_a_failure_harms_no_other(held):
    (queue, go), log = held, []
    queue.join(steps(log, "waiting", 9), SHORT).cancel()
    begun = queue.join(steps(log, "begun", 9, each=lambda: begun.cancel()), SHORT)
    failed = queue.join(steps(log, "failed", 9, each=lambda: 1 / 0), SHORT)
    last = queue.join(steps(log, "last", 1), SHORT)
    go.set()
    assert (last.result(60), log) == ("last", ["begun", "failed", "last"])
    assert isinstance(failed.exception(), ZeroDivisionError)


def test_a_full_queue_still_takes_shorter_requests(held):
    queue, go = held
    for _ in range(MOST_LONG):
        queue.join(steps([], "L", 1), 50 * SHORT)
    with pytest.raises(BusyError, match="Try again later"):
        queue.join(steps([], "L", 1), 50 * SHORT)
    results = [queue.join(steps([], "s", 1), size) for size in (7, 2 * SHORT)]
    go.set()
    assert [result.result(60) for result in results] == ["s", "s"]

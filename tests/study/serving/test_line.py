import threading

import pytest

from study.serving.request_queue import MOST_LONG, SHORT, BusyError, RequestQueue


@pytest.fixture
def held():
    """A line whose thread is within a step, and what lets it go on."""
    line, begun, go = RequestQueue(), threading.Event(), threading.Event()

    def hold():
        begun.set()
        go.wait(60)
        yield

    line.join(hold(), 0)
    assert begun.wait(60)
    yield line, go
    go.set()


def steps(log, name, count, size=None, each=lambda: None):
    for _ in range(count):
        log.append(name)
        each()
        yield size
    return name


def test_the_shortest_goes_first_and_equals_go_one_by_one(held):
    (line, go), log = held, []
    sizes = {"L": 50 * SHORT, "K": 49 * SHORT, "m": 2 * SHORT, "s": SHORT - 1, "t": 7}
    results = [line.join(steps(log, name, 2), size) for name, size in sizes.items()]
    go.set()
    assert [result.result(60) for result in results] == list(sizes)
    assert "".join(log) == "mssttmLLKK"


def test_a_short_request_waits_one_step_and_a_stream_of_them_starves_nobody(held):
    (line, go), log = held, []

    def another():
        if len(log) < 8:
            line.join(steps(log, "s", 1, each=another), 7)

    long = line.join(steps(log, "L", 6), 9 * SHORT)
    another()
    go.set()
    long.result(60)
    assert "".join(log) == "LsLsLsLsLL"


def test_a_small_body_that_unpacks_to_much_is_long(held):
    (line, go), log = held, []
    results = [line.join(steps(log, "L", 3, 9 * SHORT), 7), line.join(steps(log, "s", 2), 7)]
    go.set()
    assert [result.result(60) for result in results] == ["L", "s"]
    assert "".join(log) == "LssLL"


def test_cancelled_work_stops_and_a_failure_harms_no_other(held):
    (line, go), log = held, []
    line.join(steps(log, "waiting", 9), SHORT).cancel()
    begun = line.join(steps(log, "begun", 9, each=lambda: begun.cancel()), SHORT)
    failed = line.join(steps(log, "failed", 9, each=lambda: 1 / 0), SHORT)
    last = line.join(steps(log, "last", 1), SHORT)
    go.set()
    assert (last.result(60), log) == ("last", ["begun", "failed", "last"])
    assert isinstance(failed.exception(), ZeroDivisionError)


def test_a_full_line_still_takes_shorter_requests(held):
    line, go = held
    for _ in range(MOST_LONG):
        line.join(steps([], "L", 1), 50 * SHORT)
    with pytest.raises(BusyError, match="Try again later"):
        line.join(steps([], "L", 1), 50 * SHORT)
    results = [line.join(steps([], "s", 1), size) for size in (7, 2 * SHORT)]
    go.set()
    assert [result.result(60) for result in results] == ["s", "s"]

import signal
import sys

import pytest
from sqlalchemy import Engine, event

from study.engine.processes.interrupts import interruptible


@pytest.fixture
def in_next_query():
    """Calls a function while the rows of a query are still to be fetched."""
    waiting = []

    def listener(*_):
        while waiting:
            waiting.pop()()

    event.listen(Engine, "after_cursor_execute", listener)
    yield waiting.append
    event.remove(Engine, "after_cursor_execute", listener)


@pytest.fixture(autouse=True)
def as_at_a_terminal():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_the_middle_of_a_query_lets_it_end_and_the_run_is_settled(
    workspace, in_next_query, number
):
    store, reached = workspace.store, []
    run_id = store.start("command")
    with pytest.raises(KeyboardInterrupt), interruptible(), store.running(run_id):
        in_next_query(lambda: (signal.raise_signal(number), reached.append("the query's end")))
        store.find(status=None)
        reached.append("the next line")
    assert reached == ["the query's end"]
    assert store.get(run_id).info.status == "KILLED"
    assert sys.getprofile() is None


def test_a_second_signal_does_not_wait_for_a_query_that_hangs(workspace, in_next_query):
    store, reached = workspace.store, []

    def hang():
        for count in (1, 2):
            signal.raise_signal(signal.SIGINT)
            reached.append(count)

    in_next_query(hang)
    with pytest.raises(KeyboardInterrupt), interruptible():
        store.find(status=None)
    assert reached == [1]
    assert sys.getprofile() is None


def test_a_background_job_goes_on_ignoring_ctrl_c_and_the_handlers_are_put_back():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    before = signal.getsignal(signal.SIGTERM)
    with interruptible():
        assert signal.getsignal(signal.SIGINT) == signal.SIG_IGN
        assert signal.getsignal(signal.SIGTERM) != before
    assert signal.getsignal(signal.SIGTERM) == before

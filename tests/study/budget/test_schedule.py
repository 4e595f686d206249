import pytest

from study.budget.schedule import Schedule, Step
from study.members.base import Family


def scheduled(workers, *steps):
    return Schedule(workers, tuple(Step("add", name, Family(kind="any"), jobs=jobs) for name, jobs in steps))


STEPS = [("linear", (5, 4)), ("frozen", (60, 50)), ("bert", (400, 300))]


@pytest.mark.parametrize(("workers", "ends"), [(1, [9, 119, 819]), (2, [9, 119, 419]), (6, [5, 60, 400])])
def test_the_longest_job_has_a_worker_from_the_start_unless_there_is_only_one(workers, ends):
    schedule = scheduled(workers, *STEPS)
    assert (schedule.ends, schedule.seconds) == (ends, ends[-1])
    assert (schedule.leader and schedule.leader.name) == ("bert" if workers > 1 else None)


def test_a_later_member_is_not_done_before_its_family_is():
    assert scheduled(2, ("bert", (400,)), ("linear", (5,)), ("bert", (1,))).ends == [400, 5, 400]


def test_what_the_store_holds_takes_no_time():
    schedule = scheduled(2, ("linear", ()), ("bert", ()))
    assert (schedule.seconds, schedule.leader, Schedule(2).seconds) == (0, None, 0)

from pathlib import Path

import pandas as pd
import pytest

from study.data.task import TaskData
from study.members.rows import Profile, Seeds
from study.plan.inputs import Inputs
from study.plan.job import Job
from study.plan.plan import Plan
from study.spec.load import build_spec

BLOCKS = {
    "name": "s",
    "tasks": {"t": {"train": "t.csv"}},
    "families": {"bert": {"kind": "transformer", "encoder": "a/b", "members": 3}},
    "ablation": {"family": "bert", "members": 4},
}


def plan(*overrides, revision="r", **splits):
    rows = pd.DataFrame({"id": ["1", "2"], "text": ["a", "b"], "label": ["x", "y"]})
    data = TaskData(
        {name: rows.assign(**splits.get(name, {})) for name in ("train", "dev", "test")}, ("x", "y")
    )
    return Plan(build_spec(BLOCKS, Path("s.yaml"), overrides), "t", Inputs(data, {"bert": Profile(revision)}))


def keys(plan):
    return [job.key for job in plan.bag("bert")]


@pytest.mark.parametrize(
    "same",
    [
        plan("families.bert.members=9"),
        plan("name=other", "launcher.workers=5", "keep_weights=false", "metric=macro_f1"),
        plan("families.bert.learning_rate=0.00005", "families.bert.encoder=a/copy"),
        plan(test={"label": ["y", "x"]}),
    ],
)
def test_what_cannot_change_a_member_leaves_its_key_alone(same):
    assert keys(same)[:3] == keys(plan())


@pytest.mark.parametrize(
    "other",
    [
        plan("seed=1"),
        plan("families.bert.max_length=127"),
        plan("families.bert.normalize=trac"),
        plan(revision="newer"),
        plan(train={"label": ["y", "x"]}),
        plan(dev={"label": ["y", "x"]}),
        plan(test={"text": ["a", "c"]}),
    ],
)
def test_what_can_change_a_member_changes_its_key(other):
    assert not set(keys(other)) & set(keys(plan()))


def test_each_arm_varies_only_its_own_seeds():
    varied = {
        arm: {source for source in Seeds._fields if len({getattr(job.seeds, source) for job in jobs}) > 1}
        for arm, jobs in plan().arms().items()
    }
    assert varied == {
        "both": {"split", "head", "order", "dropout"},
        "head": {"head"},
        "split": {"split", "order", "dropout"},
        "neither": set(),
        "order": {"order", "dropout"},
        "split-alone": {"split"},
    }


def test_arms_share_the_bags_members_and_keep_no_weights_of_their_own():
    arms, bag = plan().arms(), plan().bag("bert")
    assert arms["both"][:3] == bag
    assert all(jobs[0] == bag[0] for jobs in arms.values())
    assert [job.keeps for job in arms["both"]] == [{"weights"}] * 3 + [set()]
    assert len({job.key for job in arms["neither"]}) == 2


def test_a_job_survives_its_trip_to_a_worker():
    job = plan().bag("bert")[1]
    assert Job.model_validate_json(job.model_dump_json()) == job

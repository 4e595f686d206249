"""The planner's decisions, at stated costs. `benchmarks.suite` holds its real costs to the clock."""

import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from study.core import machine
from study.core.errors import UserError
from study.engine import planner as planning
from study.engine.apart import apart
from study.engine.cheaper import cheaper_forms
from study.engine.costs import Costs
from study.engine.driver import Driver
from study.engine.engine import Engine
from study.engine.folder_store import FolderStore
from study.engine.format import Tag
from study.engine.inputs import read_rows
from study.engine.slots import Slot
from study.members.kinds import parse_family
from study.members.neural.hardware import operations_a_second
from study.members.rows import Shape
from study.members.sparse.svc import Svc
from study.spec.duration import seconds_in
from study.spec.load import build_spec
from tests import tiny

HOUR = 3600


@pytest.fixture
def blocks(tmp_path, encoder):
    frozen = {"kind": "frozen", "encoder": encoder(), "max_length": 16}
    return {
        "name": "s",
        "time": "10h",
        "tasks": {"t": {"train": str(tiny.write_table(tmp_path / "t.csv", tiny.posts(1400))), "folds": 2}},
        "families": {
            "linear": {"kind": "linear"},
            "frozen": frozen,
            "svc": {"kind": "svc", "members": 3, "holdout": 0.2},
        },
        "combiners": ["weighted"],
        "analysis": {"resamples": 20, "choose": "safest"},
        "launcher": {"kind": "inline", "threads": 1},
    }


@pytest.fixture
def planned(tmp_path, blocks, monkeypatch):
    """Runs the planner, with a function that gives the hours of one of a family's jobs."""

    @contextmanager
    def run(hours):
        monkeypatch.setattr(Costs, "fitting", lambda self, family, jobs, *_: HOUR * hours(family) * jobs)
        spec = build_spec(blocks, Path("s.yaml"))
        planner = planning.Planner(spec, read_rows(spec, "t"), time.monotonic())
        with Engine.open(
            planner.spec, FolderStore("s", tmp_path), Driver, "run", {"t": planner.inputs}
        ) as engine:
            planner.train(engine)
            yield planner, engine

    return run


def members(engine):
    return [run for run in engine.store.find() if Tag.MEMBER_KEY in run.data.tags]


def test_it_skips_what_cannot_fit_and_a_later_command_keeps_the_rest(planned, capsys):
    with planned(lambda family: 9 if family.kind == "frozen" else 0) as (_, engine):
        assert {name: family.members for name, family in engine.spec.families.items()} == {
            "linear": 1,
            "svc": 3,
        }
        assert (engine.spec.time, len(members(engine))) == (None, 8)
    printed = capsys.readouterr().err
    assert "frozen is left out" in printed and "the best so far is all/weighted" in printed
    with planned(lambda family: 0 if family.kind == "frozen" else 1) as (_, engine):
        assert (list(engine.spec.families), len(members(engine))) == (["linear", "frozen", "svc"], 10)


def test_a_family_is_cut_down_before_it_is_left_out(planned):
    def hours(family):
        return 0 if getattr(family, "most_rows", None) or getattr(family, "frozen_layers", 0) == 1 else 9

    with planned(hours) as (_, engine):
        linear, frozen = engine.spec.families.values()
        assert (linear.most_rows, frozen.frozen_layers) == (500, 1)


def test_a_step_that_would_only_just_fit_takes_its_cheaper_form(planned):
    with planned(lambda family: 4.5 if family.kind == "frozen" else 0) as (_, engine):
        assert engine.spec.families["frozen"].frozen_layers == 1


@pytest.mark.parametrize(("hours", "folds", "trained"), [(0.5, None, 4), (2, 2, 2)])
def test_a_fine_tune_takes_halves_unless_there_is_time_to_spare(
    planned, blocks, encoder, hours, folds, trained
):
    blocks["tasks"]["t"]["folds"] = 4
    blocks["families"] = {"linear": {"kind": "linear"}, "bert": tiny.family(encoder(), epochs=1)}
    with planned(lambda family: hours * (family.kind == "transformer")) as (_, engine):
        assert (engine.spec.families["bert"].folds, len(members(engine))) == (folds, 4 + trained)


def test_a_fine_tune_loses_folds_then_epochs_then_rows(blocks, tmp_path):
    tiny.write_table(tmp_path / "t.csv", [(f"post {n}", "ab"[n % 2]) for n in range(12_000)])
    blocks["tasks"]["t"]["folds"] = 4
    costs = Costs(read_rows(build_spec(blocks, Path("s.yaml")), "t"), [Slot("cpu", 1)])
    family = parse_family({"kind": "transformer", "encoder": "a/b", "epochs": 2})
    forms = list(cheaper_forms(family, costs, None))
    assert [(each.folds, each.epochs, costs.rows(each)) for each in (family, *forms)] == [
        (None, 2, 9000),
        (2, 2, 6000),
        (2, 1, 6000),
        (2, 1, 5000),
        (2, 1, 4000),
    ]


def test_a_time_too_short_for_the_first_member_is_refused_before_any_store_opens(planned, tmp_path):
    with pytest.raises(UserError, match="10h is too short for even the linear member"), planned(lambda _: 9):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_family_that_cannot_load_or_fails_is_named_and_left_out(planned, blocks, monkeypatch, capsys):
    blocks["families"]["frozen"]["encoder"] = "nobody/nothing"
    monkeypatch.setattr(Svc, "_solve", None)
    with planned(lambda _: 0) as (_, engine):
        assert (list(engine.spec.families), engine.problems()) == (["linear"], [])
    printed = capsys.readouterr().err
    assert (
        'frozen is left out. The encoder "nobody/nothing"' in printed and "svc is left out. 2 of" in printed
    )


@pytest.mark.parametrize("cause", ["Ctrl-C", "the alarm"])
def test_stopping_leaves_the_plan_that_had_finished(planned, monkeypatch, cause):
    train = planning.train

    def stopped(engine):
        if "svc" in engine.spec.families:
            if cause == "Ctrl-C":
                raise KeyboardInterrupt
            [alarm] = [
                each
                for each in threading.enumerate()
                if isinstance(each, threading.Timer) and not each.finished.is_set()
            ]
            assert 9.9 * HOUR < alarm.interval < 11 * HOUR
            alarm.function()
        train(engine)

    monkeypatch.setattr(planning, "train", stopped)
    with planned(lambda _: 0) as (planner, engine):
        results = engine.analysis(engine.plans()[0]).results
        assert (list(results["families"]), results["missing"]) == (["linear", "frozen"], [])
        assert planner.interrupted == (cause == "Ctrl-C")


def test_a_search_runs_once_its_family_has(planned, blocks):
    del blocks["families"]["frozen"]
    blocks["search"] = {"family": "svc", "trials": 2, "seeds": 2, "space": {"c": [0.1, 1]}}
    with planned(lambda _: 0) as (_, engine):
        results = engine.analysis(engine.plans()[0]).results
    assert len(results["searches"]["svc"]["trials"]) == 2 and results["systems"]["all/weighted"]["optimistic"]


def test_costs_grow_with_the_work_and_shrink_with_the_workers(blocks):
    data = read_rows(build_spec(blocks, Path("s.yaml")), "t")
    costs, shape = Costs(data, [Slot("cpu", 1)]), Shape(12, 768, True)
    whole = parse_family({"kind": "frozen", "encoder": "a/b"})
    tuned = parse_family({"kind": "transformer", "encoder": "a/b"})
    linear = parse_family({"kind": "linear"})
    half, full, fine = (
        costs.fitting(each, 2, None, shape) for each in (whole.changed({"frozen_layers": 6}), whole, tuned)
    )
    assert 0 == costs.fitting(whole, 0, None, shape) < half < full < fine
    assert costs.fitting(linear.changed({"most_rows": 100}), 2, None, None) < costs.fitting(
        linear, 2, None, None
    )
    assert costs.fitting(tuned.changed({"batch_size": 4}), 2, None, shape) > fine
    costs.slots = costs.slots * 2
    assert costs.fitting(tuned, 2, None, shape) == pytest.approx(fine / 2, rel=0.01)


@pytest.mark.parametrize(("taken", "expected"), [(2, 2), (1, 1), (0.8, 0.8), (0.01, 0.7)])
def test_steps_that_ran_correct_the_estimates_of_later_ones(blocks, taken, expected):
    costs = Costs(read_rows(build_spec(blocks, Path("s.yaml")), "t"), [Slot("cpu", 1)])
    step = parse_family({"kind": "transformer", "encoder": "a/b"}), 10_000, None, Shape(12, 768, True)
    first = costs.fitting(*step)
    for _ in range(3):
        costs.learn(costs.fitting(*step), taken * first)
        assert costs.fitting(*step) == pytest.approx(expected * first, rel=0.01)


def test_only_steps_that_trained_correct_the_estimates(planned, blocks, monkeypatch):
    del blocks["families"]["svc"]
    estimates = []
    monkeypatch.setattr(Costs, "learn", lambda self, estimate, seconds: estimates.append(estimate))
    for _ in range(2):
        with planned(lambda _: 1):
            assert estimates == [2 * HOUR]


def test_fast_products_leave_the_rest_of_an_encoders_work_to_pay_for(blocks, monkeypatch):
    monkeypatch.setattr(Costs, "_operations", float("inf"))
    costs = Costs(read_rows(build_spec(blocks, Path("s.yaml")), "t"), [Slot("cpu", 1)])
    for kind in ("frozen", "transformer"):
        family = parse_family({"kind": kind, "encoder": "a/b"})
        shallow, deep = (costs.fitting(family, 2, None, Shape(layers, 768, True)) for layers in (6, 12))
        assert shallow < deep


def test_a_gpu_is_timed_once_and_never_in_the_drivers_process(blocks, monkeypatch):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("study.engine.costs.apart", lambda *call: asked.append(call) or 1e13)
    costs = Costs(read_rows(build_spec(blocks, Path("s.yaml")), "t"), [Slot("cuda", 1)])
    for _ in range(2):
        costs.fitting(parse_family({"kind": "frozen", "encoder": "a/b"}), 2, None, Shape(12, 768, True))
        costs.measure()
    assert asked == [(operations_a_second, torch.device("cuda"), 1)]
    assert apart(operations_a_second, torch.device("cpu"), 1) > 0


def test_times_are_read_as_typed():
    assert list(map(seconds_in, ["90s", "10m", "2h", "1h30m", "1.5 h"])) == [90, 600, 7200, 5400, 5400]
    for text in ("90", "0s", "-1m", "soon", "10 minutes", "9999h", ""):
        with pytest.raises(ValueError, match="such as 90s"):
            seconds_in(text)


def test_a_table_without_folds_gives_its_one_job_every_core(blocks):
    del blocks["tasks"]["t"]["folds"]
    spec = build_spec(blocks | {"launcher": {"kind": "processes", "device": "cpu"}}, Path("s.yaml"))
    assert planning.Planner(spec, read_rows(spec, "t"), time.monotonic()).slots == [
        Slot("cpu", machine.cores())
    ]

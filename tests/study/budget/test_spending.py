"""The planner's steps on a real store, at stated costs. A benchmark holds its real costs to the clock."""

import re
import time
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path

import pytest

from study.budget import spending
from study.budget.costs import Costs
from study.core import machine
from study.core.errors import UserError
from study.data.load import load_task
from study.engine.engine import Tracking
from study.engine.scheduler import Trained
from study.members.sizes import Size
from study.members.sparse.svc import Svc
from study.members.transformer.frozen import Frozen
from study.run import analyze_stored, train
from study.spec.load import build_spec
from study.store.folder import FolderStore
from study.store.format import Tag
from tests import tiny

HOUR = 3600
BAGGED = ("linear", "svc")


@pytest.fixture
def planned(tmp_path, blocks, monkeypatch):
    """Runs the study, with a function that gives the hours of one of a family's jobs."""

    @contextmanager
    def run(hours):
        monkeypatch.setattr(
            Costs, "jobs", lambda self, family, parts, _: (HOUR * hours(family),) * len(parts)
        )
        spec, store = build_spec(blocks, Path("s.yaml")), FolderStore("s", tmp_path)
        tracking = Tracking(lambda: store, earlier=store)
        with train(spec, {"t": load_task(spec.tasks["t"])}, tracking, time.monotonic()) as (engine, trained):
            yield trained, engine

    return run


def members(engine):
    return [run for run in engine.store.find() if Tag.MEMBER_KEY in run.data.tags]


def undone(engine):
    clock = analyze_stored(engine).analyses["t"].results["clock"]
    return {(each["family"], each["what"]): each["fault"] or each["seconds"] for each in clock["undone"]}


def test_it_skips_what_cannot_fit_and_a_later_command_keeps_the_rest(planned, capsys):
    with planned(lambda family: 9 if family.kind == "frozen" else 0) as (_, engine):
        assert (engine.spec.time, list(engine.spec.families)) == (None, ["linear", "svc"])
        trained = len(members(engine))
        assert undone(engine) == {("frozen", "family"): 18 * HOUR}
    printed = capsys.readouterr().err
    assert "frozen is left out" in printed and "svc has" in printed and "This step" in printed
    with planned(lambda family: 0 if family.kind == "frozen" else 99) as (_, engine):
        assert (list(engine.spec.families), len(members(engine))) == (
            ["linear", "frozen", "svc"],
            trained + 2,
        )


def test_a_finished_family_is_announced_with_the_score_that_the_report_gives_it(
    planned, blocks, tmp_path, capsys
):
    tiny.write_table(tmp_path / "t.csv", tiny.posts(1400, noise=0.8))
    blocks["families"] = {"linear": {"kind": "linear", "class_weights": True}}
    blocks["analysis"]["decision"] = 0.0
    with planned(lambda _: 0) as (_, engine):
        task = analyze_stored(engine).analyses["t"].results
    announced = re.search(r"linear has ([\d.]+) weighted F1", capsys.readouterr().err)
    reported = 100 * task["systems"][task["chosen"]]["dev"]["weighted_f1"]
    assert float(announced[1]) == pytest.approx(reported, abs=0.3)


def test_a_rerun_looks_in_the_store_before_it_calls_a_time_too_short(planned, blocks):
    blocks["families"] = {"linear": {"kind": "linear", "serve": "refit"}}
    with planned(lambda family: 0 if family.most_rows else 99) as (_, engine):
        first, trained = engine.spec.families, len(members(engine))
    blocks["time"] = "1s"
    with planned(lambda _: 99) as (_, engine):
        assert (engine.spec.families, len(members(engine))) == (first, trained)


def test_a_family_that_could_never_be_shipped_is_not_trained(planned, blocks, monkeypatch, capsys):
    blocks["export"] = {"max_size": "100MB"}
    sizes = {"frozen": 110_000_000}
    monkeypatch.setattr("study.budget.candidates.exported_bytes", lambda each, _: sizes.get(each.kind, 0))
    with planned(lambda _: 0) as (_, engine):
        assert list(engine.spec.families) == ["linear", "svc"]
    assert "frozen is left out. It would take 110 MB" in capsys.readouterr().err


@pytest.mark.parametrize(("limit", "members"), [("100MB", 1), ("130MB", 2)])
def test_a_bag_grows_only_while_the_model_fits(planned, blocks, monkeypatch, limit, members):
    blocks |= {"export": {"max_size": limit}, "families": {name: blocks["families"][name] for name in BAGGED}}
    monkeypatch.setattr("study.budget.candidates.size_of", lambda *_: Size(40_000_000))
    monkeypatch.setattr("study.budget.planner.LEAST_GAIN", -1)
    with planned(lambda _: 0) as (_, engine):
        assert engine.spec.families["svc"].members == members


def test_a_family_is_cut_down_before_it_is_left_out(planned):
    def hours(family):
        return 0 if getattr(family, "most_rows", None) or family.trunk_layers == 1 else 9

    with planned(hours) as (_, engine):
        assert (engine.spec.families["linear"].most_rows, engine.spec.families["frozen"].trunk_layers) == (
            500,
            1,
        )
        assert undone(engine).keys() >= {("linear", "full form"), ("frozen", "full form")}


@pytest.fixture
def encoders(blocks, tmp_path_factory):
    """Two frozen families on deep encoders, and fine-tunes of shallower ones. Returns them all by depth."""
    found = {
        layers: tiny.save_encoder(tmp_path_factory.mktemp("bert"), num_hidden_layers=layers)
        for layers in (5, 4, 3, 2)
    }
    frozen = blocks["families"]["frozen"]
    blocks["families"] = {
        "linear": {"kind": "linear"},
        "first": frozen | {"encoder": found[5]},
        "second": frozen | {"encoder": found[4]},
        "lost": tiny.family("nobody/nothing"),
        "small": tiny.family(found[2]),
        "medium": tiny.family(found[3]),
    }
    return found


def readers(engine, encoders):
    depths = {folder: layers for layers, folder in encoders.items()}
    frozen = {name: each for name, each in engine.spec.families.items() if each.kind == "frozen"}
    return {name: (depths[each.encoder], each.layers) for name, each in frozen.items()}


@pytest.mark.parametrize(
    ("most_layers", "expected"),
    [
        (5, {"first": (5, "all"), "second": (4, "all")}),
        (3, {"first": (3, "all"), "second": (2, "all")}),
        (1, {"first": (2, 1), "second": (3, 1)}),
    ],
)
def test_a_frozen_family_takes_the_largest_unused_encoder_that_fits(planned, encoders, most_layers, expected):
    depths = {folder: layers for layers, folder in encoders.items()}

    def hours(family):
        if family.kind == "frozen":
            return 9 * ((depths[family.encoder] if family.layers == "all" else family.layers) > most_layers)
        return 9 * (family.kind == "transformer")

    with planned(hours) as (_, engine):
        assert readers(engine, encoders) == expected
        trained = len(members(engine))
    with planned(hours) as (_, engine):
        assert (readers(engine, encoders), len(members(engine))) == (expected, trained)


def test_it_does_so_too_where_its_own_is_too_large_to_ship(planned, blocks, encoders, monkeypatch):
    def size(family, profile):
        return 110_000_000 * (profile.trunk_bytes > 0 and family.encoder in (encoders[5], encoders[4]))

    blocks["export"] = {"max_size": "100MB"}
    monkeypatch.setattr("study.budget.candidates.exported_bytes", size)
    with planned(lambda family: 9 * (family.kind == "transformer")) as (_, engine):
        assert readers(engine, encoders) == {"first": (3, "all"), "second": (2, "all")}


def test_a_time_too_short_for_the_first_member_is_refused_before_anything_is_written(planned, tmp_path):
    with pytest.raises(UserError, match="10h is too short for even the linear member"), planned(lambda _: 9):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_family_that_cannot_load_or_fails_is_named_and_left_out(planned, blocks, monkeypatch, capsys):
    blocks["families"]["frozen"]["encoder"] = "nobody/nothing"
    monkeypatch.setattr(Svc, "_solve", None)
    with planned(lambda _: 0) as (trained, engine):
        assert (list(engine.spec.families), trained.problems) == (["linear"], [])
        assert "nobody/nothing" in undone(engine)["frozen", "family"]
    printed = capsys.readouterr().err
    assert (
        'frozen is left out. The encoder "nobody/nothing"' in printed and "svc is left out. 2 of" in printed
    )
    assert "would not finish" not in printed


@pytest.mark.parametrize("cause", ["Ctrl-C", "the deadline"])
def test_stopping_keeps_all_that_had_finished_whichever_step_was_awaited(planned, monkeypatch, capsys, cause):
    bag = spending.bag

    def stopped(engine, wanted, deadline):
        if "frozen" not in engine.spec.families:
            return bag(engine, wanted, deadline)
        assert 10.9 * HOUR < deadline - time.monotonic() < 11 * HOUR
        wait(engine.scheduler.futures.values())
        if cause == "Ctrl-C":
            raise KeyboardInterrupt
        return Trained(late=frozenset("a"))

    monkeypatch.setattr(spending, "bag", stopped)
    monkeypatch.setattr(Frozen, "_fit", None)
    with planned(lambda _: 0) as (trained, engine):
        results = analyze_stored(engine).analyses["t"].results
        assert (list(results["families"]), results["missing"]) == (["linear", "svc"], [])
        assert trained.interrupted == (cause == "Ctrl-C") == ("Time is up" not in capsys.readouterr().err)


def test_the_deadline_stops_a_job_and_leaves_the_first_family(planned, blocks, encoder, monkeypatch):
    blocks["families"] = {
        "linear": {"kind": "linear"},
        "bert": tiny.family(encoder(), epochs=9000, patience=None),
    }
    monkeypatch.setattr(spending, "SLACK", -1)
    with planned(lambda _: 0) as (_, engine):
        assert list(engine.spec.families) == ["linear"] and engine.store.find(status="RUNNING")[1:] == []


@pytest.mark.parametrize(("hours", "workers"), [(4, 2), (12, 1)])
def test_a_job_gets_every_core_only_if_it_needs_them(blocks, monkeypatch, hours, workers):
    def jobs(self, family, parts, _):
        return (HOUR * hours * (family.kind == "svc") / self.machine.slots[0].threads,)

    monkeypatch.setattr(Costs, "jobs", jobs)
    monkeypatch.setattr(machine, "cores", lambda: 2)
    blocks["tasks"]["t"]["folds"] = None
    spec = build_spec(blocks | {"launcher": {"kind": "processes", "device": "cpu"}}, Path("s.yaml"))
    budget = spending.Budget(spec, {"t": load_task(spec.tasks["t"])}, time.monotonic(), None)
    assert [step.name for step in budget.schedule.steps][:3] == list(spec.families)
    assert budget.schedule.workers == budget.candidates.workers == workers


def test_one_more_member_is_priced_at_the_settings_that_the_search_found(planned, blocks):
    blocks["families"] = {"svc": blocks["families"]["svc"] | {"c": 1e-6}}
    blocks["search"] = {"family": "svc", "trials": 4, "seeds": 1, "space": {"c": [1e-6, 1]}}
    with planned(lambda family: 99 * (family.c == 1 and family.members > 1)) as (_, engine):
        [found] = engine.plans()[0].families.values()
    assert (found.c, found.members) == (1, 1)


@pytest.mark.parametrize("in_time", [True, False])
def test_a_search_runs_once_its_family_has_and_stops_at_the_deadline(planned, blocks, monkeypatch, in_time):
    del blocks["families"]["frozen"]
    blocks["search"] = {"family": "svc", "trials": 2, "seeds": 2, "space": {"c": [0.1, 1]}}
    train_step = spending.Budget._train

    def hurried(engine, step, deadline):
        return train_step(engine, step, deadline if in_time or step.action == "add" else time.monotonic())

    monkeypatch.setattr(spending.Budget, "_train", staticmethod(hurried))
    with planned(lambda _: 0) as (_, engine):
        results = analyze_stored(engine).analyses["t"].results
    assert [len(search["trials"]) for search in results["searches"].values()] == [2] * in_time
    assert (results["systems"]["all/weighted"]["optimistic"], results["missing"]) == (in_time, [])

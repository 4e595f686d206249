from pathlib import Path

import pytest
import torch

from study.budget.candidates import Candidates
from study.budget.costs import Costs
from study.budget.machine import Machine
from study.budget.schedule import Schedule, Step
from study.core import machine
from study.data.load import load_task
from study.engine.processes.subprocesses import run_in_subprocess
from study.engine.slots import Slot
from study.members.costs import PASSES_A_STEP, LayerTime
from study.members.kinds import KINDS, parse_family
from study.members.rows import Profile, Shape
from study.members.transformer.timing import gpu_layer_time, layer_time
from study.plan.parts import Part, Role
from study.spec.duration import seconds_in
from study.spec.load import build_spec
from tests import tiny

FROZEN, TUNED = ({"kind": kind, "encoder": "a/12"} for kind in ("frozen", "transformer"))


@pytest.fixture(autouse=True)
def _base_encoders(monkeypatch):
    """Each has as many layers as its name says."""
    shape_of = "study.members.transformer.encoders.shape_of"
    monkeypatch.setattr(shape_of, lambda name, _: Shape(int(name.partition("/")[2]), 768, True))
    monkeypatch.setattr("study.members.transformer.timing.layer_time", lambda *_: LayerTime(1e-4, 0.01))


def costs_of(blocks, device="cpu"):
    spec = build_spec(blocks, Path("s.yaml"))
    return Costs(spec, load_task(spec.tasks["t"]), Machine([Slot(device, 1)]))


def seconds(costs, block, parts=((Role.FOLD, 0), (Role.FOLD, 1))):
    jobs = costs.jobs(family := parse_family(block), [Part(*each) for each in parts], Profile())
    return Schedule(len(costs.machine.slots), (Step("add", "", family, jobs=jobs),)).seconds


def test_costs_grow_with_the_work_and_shrink_with_the_workers(blocks):
    costs = costs_of(blocks)
    half, full, fine = (seconds(costs, each) for each in (FROZEN | {"frozen_layers": 6}, FROZEN, TUNED))
    assert 0 == seconds(costs, FROZEN, []) < half < full < fine < seconds(costs, TUNED | {"batch_size": 4})
    assert seconds(costs, {"kind": "linear", "most_rows": 100}) < seconds(costs, {"kind": "linear"})
    costs.machine.slots *= 2
    assert seconds(costs, TUNED) == pytest.approx(fine / 2, rel=0.01)


def test_two_models_on_halves_run_beside_the_served_model_for_little_more(blocks):
    costs, refit = costs_of(blocks), TUNED | {"serve": "refit"}
    parts = [(Role.WHOLE,), (Role.OUT_OF_FOLD, 0), (Role.OUT_OF_FOLD, 1)]
    whole = seconds(costs, refit, parts[:1])
    assert 1.9 * whole < seconds(costs, refit, parts) < 2.3 * whole
    costs.machine.slots *= 2
    assert whole <= seconds(costs, refit, parts) < 1.3 * whole


def test_a_model_on_three_folds_costs_less_than_one_on_all_the_rows(blocks):
    blocks["tasks"]["t"] |= {"folds": 4, "dev_folds": 1}
    costs, family = costs_of(blocks), TUNED | {"epochs": 2}
    assert 0.75 < seconds(costs, family, [(Role.FOLD, 0)]) / seconds(costs, family, [(Role.WHOLE,)]) < 0.9


@pytest.mark.parametrize("width", [16, 50])
def test_a_cpu_is_timed_on_real_layers_and_left_with_its_threads(width):
    threads = torch.get_num_threads()
    assert min(layer_time(width, 600, workers=2, threads=threads + 1)) > 0
    assert torch.get_num_threads() == threads


def test_a_fine_tune_loses_folds_then_epochs_then_rows_and_then_trains_its_upper_half(blocks, tmp_path):
    tiny.write_table(tmp_path / "t.csv", [(f"post {n}", "ab"[n % 2]) for n in range(12_000)])
    blocks["tasks"]["t"]["folds"] = 4
    forms = KINDS["transformer"].cheaper_forms(parse_family(TUNED | {"epochs": 2}), costs_of(blocks).work)
    assert [(each.folds, each.epochs, each.most_rows, each.frozen_layers) for each in forms] == [
        (2, 2, None, 0),
        (2, 1, None, 0),
        (2, 1, 5000, 0),
        (2, 1, 4000, 0),
        (2, 2, None, 6),
        (2, 1, None, 6),
    ]


@pytest.mark.parametrize("setting", [{"frozen_layers": 10}, {"token_dropout": 0.1}])
def test_a_fine_tune_that_has_a_trunk_or_can_have_none_keeps_its_layers(blocks, setting):
    family = parse_family(TUNED | {"epochs": 2, "batch_size": 4} | setting)
    forms = KINDS["transformer"].cheaper_forms(family, costs_of(blocks).work)
    assert {each.frozen_layers for each in forms} == {family.frozen_layers}


def test_a_gpu_is_timed_once_and_never_in_the_drivers_process(blocks, monkeypatch):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        "study.budget.machine.run_in_subprocess", lambda *call: asked.append(call) or LayerTime(1e-9, 1e-3)
    )
    costs = costs_of(blocks, "cuda")
    for _ in range(2):
        seconds(costs, FROZEN)
        costs.machine.measure()
    [(function, width, length, *where)] = asked
    assert (function, where) == (gpu_layer_time, ["cuda", 1])
    assert min(run_in_subprocess(gpu_layer_time, width, length, "cpu", 1)) > 0


def test_an_int8_family_is_priced_on_the_cpu_beside_a_gpu(blocks, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("study.budget.machine.run_in_subprocess", lambda *call: LayerTime(0, 0))
    monkeypatch.setattr("study.members.transformer.timing.layer_time", lambda *call: LayerTime(1, 0))
    costs = costs_of(blocks, "cuda")
    assert seconds(costs, FROZEN | {"int8": True}) > 10 * seconds(costs, FROZEN)


def test_a_step_that_a_gpu_only_waits_to_be_launched_costs_the_same_at_any_size(monkeypatch):
    def launch_bound(width, length, tokens, *rest):
        return LayerTime(1e-3 / tokens / PASSES_A_STEP, 1e-4)

    monkeypatch.setattr("study.members.transformer.timing._steps", launch_bound)
    token, update = gpu_layer_time(768, 32, "cpu", 1)
    assert PASSES_A_STEP * 480 * token + update == pytest.approx(1.1e-3)
    assert PASSES_A_STEP * 100 * token + update > 0.8e-3


@pytest.mark.parametrize(("cores", "workers", "threads"), [(1, 1, 1), (2, 2, 1), (8, 2, 4), (16, 4, 4)])
def test_the_cores_are_divided_or_go_to_one_worker(blocks, monkeypatch, cores, workers, threads):
    monkeypatch.setattr(machine, "cores", lambda: cores)
    monkeypatch.setattr(machine, "memory", lambda: 10**12)
    blocks["families"]["linear"]["serve"] = "refit"
    spec = build_spec(blocks | {"launcher": {"kind": "processes", "device": "cpu"}}, Path("s.yaml"))
    layouts = Candidates(spec, load_task(spec.tasks["t"])).layouts
    assert (layouts[0], layouts[-1]) == ([Slot("cpu", threads)] * workers, [Slot("cpu", cores)])


def test_times_are_read_as_typed():
    assert list(map(seconds_in, ["90s", "10m", "2h", "1h30m", "1.5 h"])) == [90, 600, 7200, 5400, 5400]
    for text in ("90", "0s", "-1m", "soon", "10 minutes", "9999h", ""):
        with pytest.raises(ValueError, match="such as 90s"):
            seconds_in(text)

from types import SimpleNamespace

import pytest

from study.engine import slots
from study.members.neural import hardware
from study.spec.model import LauncherSettings

BERT_BASE = 440_000_000


@pytest.mark.parametrize(
    ("settings", "cores", "gigabytes", "gpus", "expected"),
    [
        ({}, 2, 24, [], [("auto", 1)] * 2),
        ({}, 8, 16, [], [("auto", 2)] * 3),
        ({}, 8, 2, [], [("auto", 8)]),
        ({}, 64, 512, [], [("auto", 8)] * 8),
        ({"threads": 2}, 4, 64, [], [("auto", 2)] * 2),
        ({}, 8, 64, ["cuda:0", "cuda:1"], [("cuda:0", 4), ("cuda:1", 4)]),
        ({"workers": 3}, 6, 64, ["cuda:0", "cuda:1"], [("cuda:0", 2), ("cuda:1", 2), ("cuda:0", 2)]),
        ({"device": "mps"}, 8, 64, [], [("mps", 8)]),
        ({"kind": "inline", "workers": 4}, 4, 64, [], [("auto", 4)]),
    ],
)
def test_workers_fit_the_memory_and_spread_over_the_gpus(
    monkeypatch, settings, cores, gigabytes, gpus, expected
):
    monkeypatch.setattr(slots, "cpu_count", lambda: cores)
    monkeypatch.setattr(slots.psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    assert slots.slots(LauncherSettings(**settings), BERT_BASE, gpus) == expected


@pytest.mark.parametrize(
    ("device", "uses_torch", "expected"),
    [("auto", True, [("mps", 8)]), ("auto", False, [("auto", 1)] * 8), ("cpu", True, [("cpu", 1)] * 8)],
)
def test_a_macs_one_gpu_gets_one_worker(monkeypatch, device, uses_torch, expected):
    monkeypatch.setattr(hardware.torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(hardware.torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "_computes", lambda device: True)
    monkeypatch.setattr(slots, "cpu_count", lambda: 8)
    monkeypatch.setattr(slots.psutil, "virtual_memory", lambda: SimpleNamespace(total=64e9))
    launcher = LauncherSettings(device=device)
    assert slots.slots(launcher, BERT_BASE, slots.gpus(launcher, uses_torch)) == expected

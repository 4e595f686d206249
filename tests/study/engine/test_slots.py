import pytest

from study.core import machine
from study.engine import slots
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
    monkeypatch.setattr(machine, "cores", lambda: cores)
    monkeypatch.setattr(machine, "memory", lambda: gigabytes * 1e9)
    assert slots.slots(LauncherSettings(**settings), BERT_BASE, gpus) == expected

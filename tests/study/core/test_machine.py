import os

import psutil
import pytest

from study.core import machine
from study.core.files import write_texts
from study.engine.slots import slots
from study.members.cores import Cores
from study.spec.model import LauncherSettings

GIGABYTE = 10**9
VERSION_1 = "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n0::/\n"
CONTAINERS = {
    "version 2": ("0::/\n", {"cpu.max": "250000 100000\n", "memory.max": f"{GIGABYTE}\n"}),
    "a parent's limit": (
        "0::/pod/box\n",
        {
            "pod/box/cpu.max": "max 100000\n",
            "pod/box/memory.max": f"{2 * GIGABYTE}\n",
            "pod/cpu.max": "300000 100000\n",
            "pod/memory.max": f"{GIGABYTE}\n",
        },
    ),
    "version 1": (
        VERSION_1,
        {
            "cpu/cpu.cfs_quota_us": "300000\n",
            "cpu/cpu.cfs_period_us": "100000\n",
            "memory/memory.limit_in_bytes": f"{GIGABYTE}\n",
        },
    ),
}
UNLIMITED = {
    "version 2": ("0::/\n", {"cpu.max": "max 100000\n", "memory.max": "max\n"}),
    "version 1": (
        VERSION_1,
        {
            "cpu/cpu.cfs_quota_us": "-1\n",
            "cpu/cpu.cfs_period_us": "100000\n",
            "memory/memory.limit_in_bytes": "9223372036854771712\n",
        },
    ),
    "no control groups": (None, {}),
}


@pytest.fixture
def _groups(request, tmp_path, monkeypatch):
    """On a machine of 64 cores."""
    membership, files = request.param
    write_texts(files | ({"membership": membership} if membership else {}), tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS")


@pytest.mark.parametrize("_groups", CONTAINERS.values(), ids=CONTAINERS, indirect=True)
@pytest.mark.usefixtures("_groups")
def test_workers_and_the_light_model_keep_within_a_containers_limits():
    assert (machine.cores(), machine.memory()) == (3, GIGABYTE)
    assert slots(LauncherSettings(), 0, []) == [("auto", 3)]
    assert [Cores(encoders).threads for encoders in (1, 2)] == [3, 1]


@pytest.mark.parametrize("_groups", UNLIMITED.values(), ids=UNLIMITED, indirect=True)
@pytest.mark.usefixtures("_groups")
def test_without_limits_the_machine_is_whole():
    assert (machine.cores(), machine.memory()) == (64, psutil.virtual_memory().total)

"""The cores and the memory that this process may use, which a container limits to less than the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([present, *(math.ceil(quota / period) for quota, period in quotas)])


def memory() -> int:
    """Return the bytes of memory that this process may use."""
    present = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([present, *(limit for [limit] in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the numbers in these files for each cgroup that sets a limit. Version 2 names no controller."""
    for group in _cgroups(controller):
        with suppress(OSError):
            words = [word for file in files for word in (group / file).read_text().split()]
            if words and all(map(str.isdecimal, words)):  # no limit is "max", or -1
                yield list(map(int, words))


def _cgroups(controller: str) -> Iterator[Path]:
    """Yield the process's cgroup and its ancestors. A container may see its own as the root."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                cgroup = PurePosixPath(path.lstrip("/"))
                yield from (GROUPS / controller / each for each in (cgroup, *cgroup.parents))

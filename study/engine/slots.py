"""How many members train at once on this machine, and with what."""

import resource
import sys
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from study.core import machine
from study.members.kinds import uses_torch
from study.plan.inputs import Inputs
from study.spec.model import LauncherSettings, Spec

MOST_WORKERS = 8  # by default; more cores become threads, as a small bag would leave them idle
IDLE_BYTES = 1_000_000_000  # of a member's process, once it has imported its libraries
COPIES = 7  # of the weights: themselves, gradients, Adam's two, the best checkpoint, and activations


class Slot(NamedTuple):
    device: str
    threads: int


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """Return the most memory that a process has held, by default this one."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def gpus(launcher: LauncherSettings, needs_torch: bool) -> list[str]:
    if not needs_torch or launcher.device not in ("auto", "cuda"):
        return []
    from study.members.neural.hardware import usable_gpus

    return usable_gpus()


def slots_for(spec: Spec, inputs: Iterable[Inputs]) -> list[Slot]:
    """Divide the machine into slots that can each train the largest family. A trunk is loaded once."""
    profiles = [profile for each in inputs for profile in each.profiles.values()]
    largest = max(profile.weight_bytes + profile.trunk_bytes // COPIES for profile in profiles)
    return slots(spec.launcher, largest, gpus(spec.launcher, uses_torch(spec.families.values())))


def slots(launcher: LauncherSettings, weight_bytes: int, devices: Sequence[str]) -> list[Slot]:
    """Divide the machine by its total memory, not what is free, so that threads and results repeat."""
    cores = machine.cores()
    fitting = int(0.8 * machine.memory()) // (IDLE_BYTES + COPIES * weight_bytes)
    usual = len(devices) or (cores // (launcher.threads or 1) if launcher.device in ("auto", "cpu") else 1)
    workers = launcher.workers or max(1, min(usual, fitting, max(MOST_WORKERS, len(devices))))
    if launcher.kind == "inline":  # members in one process would share torch's random state
        workers = 1
    threads = launcher.threads or max(1, cores // workers)
    return [Slot(device, threads) for device in islice(cycle(devices or [launcher.device]), workers)]

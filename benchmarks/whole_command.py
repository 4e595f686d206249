"""`study run` on a bare table, as a user types it, with the time and the memory that it takes."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil
import torch

from benchmarks.peers import precision
from study.spec import load_spec


def run(tables: Path, limit: str, scratch: Path, *settings: str) -> dict[str, Any]:
    """It leaves its store and `out` in `scratch`. A page that its processes share counts once."""
    words = ["run", str(tables / "train.csv"), "--time", limit, "--out", "out"]
    for setting in (f"test={tables / 'test.csv'}", *settings):
        words += ["--set", setting]
    process, peak = psutil.Popen([sys.executable, "-m", "pipelines", *words], cwd=scratch), 0
    started = time.monotonic()
    while True:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        with contextlib.suppress(psutil.TimeoutExpired):
            if status := process.wait(2):
                raise subprocess.CalledProcessError(status, "study run")
            break
    seconds = time.monotonic() - started
    plan = "; ".join(
        family.describe()
        + (f", {family.members} x {family.epochs} epochs" if hasattr(family, "epochs") else "")
        for family in load_spec(scratch / "out/plan.yaml").families.values()
    )
    return {"seconds": round(seconds), "gigabytes": round(peak / 1e9, 1), "settings": plan}


def machine() -> dict[str, str]:
    return {"processor": torch.cpu.get_capabilities()["cpu_name"], "precision": precision()}

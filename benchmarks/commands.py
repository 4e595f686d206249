"""Whole commands, as a user types them, with the time and the memory that they take."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import psutil

from study.core.machine import cores
from study.engine.processes.environment import take_over_process
from study.engine.slots import peak_megabytes
from study.spec import load_spec
from study.store.contract import Run

STUDY = [sys.executable, "-m", "pipelines"]


def cost_on_one_thread(folder: Path, *words: str) -> tuple[float, float]:
    """A command's processor seconds, and its peak memory in MB."""
    command = [*STUDY, *words]
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, peak_megabytes(usage)


def training_share(runs: Iterable[Run], seconds: float) -> float:
    """Of all the cores' time in so many seconds, the part in which these runs trained and encoded.

    It counts their processor time, so waiting doesn't count, and nor does a member that was stopped.
    """
    return round(sum(run.data.metrics.get("processor_seconds", 0) for run in runs) / (cores() * seconds), 2)


def _finished_runs(folder: Path) -> list[Run]:
    take_over_process()
    from study.tracking.store import MlflowStore  # MLflow reads its settings as it is imported

    return MlflowStore.existing(f"sqlite:///{folder / 'mlflow.db'}").find()


def run_for_a_time(tables: Path, limit: str, scratch: Path, *settings: str) -> dict[str, Any]:
    """`study run` on a bare table, which leaves its store and `out` in `scratch`.

    A page that its processes share counts once.
    """
    words = ["run", str(tables / "train.csv"), "--time", limit, "--out", "out"]
    for setting in (f"test={tables / 'test.csv'}", *settings):
        words += ["--set", setting]
    process, peak = psutil.Popen([*STUDY, *words], cwd=scratch), 0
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
    costs = {"seconds": round(seconds), "gigabytes": round(peak / 1e9, 1)}
    costs["training_share"] = training_share(_finished_runs(scratch), seconds)
    return costs | shipped(scratch / "out/results.json") | {"settings": plan}


def shipped(results: Path) -> dict[str, Any]:
    """What the exported model takes, and the best small one with its test score."""
    [task] = json.loads(results.read_text("utf-8"))["tasks"].values()
    models, small = task["shipping"]["systems"], (task["choice"]["small"] or {}).get("system", task["chosen"])
    own = models[task["shipping"]["picked"]]
    return {
        "model_megabytes": round(own["bytes"] / 1e6),
        "model_memory": round(own["running"]["memory"] / 1e6),
        "model_ms": round(own["running"]["ms"]),
        "small_megabytes": round(models[small]["bytes"] / 1e6),
        "small_score": round(100 * task["systems"][small]["test"][task["metric"]], 1),
    }

"""Train the entries that the bank lacks, on one core. Run it once for each core that is free."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from benchmarks.bank.candidates import CANDIDATES
from benchmarks.bank.entries import Entry, Key
from benchmarks.bank.tables import FOLDS, TABLES, bank_table
from benchmarks.measuring import machine, run_in_subprocess
from study.core.metrics import Floats
from study.data.task import TaskData, out_of_fold_models
from study.engine.processes.environment import take_over_process
from study.members.base import Member
from study.members.kinds import KINDS
from study.members.neural.hardware import fast_dtype
from study.members.rows import Rows
from study.plan.plan import seeds_for

LOCKS = Path("out/bank")
# By the ends of their files' names, the seed of each model and any fold that it leaves out
MODELS = {"0": (0, None), "fold0": (0, 0), "fold1": (1, 1), "1": (1, None)}


def keys(
    tables: Iterable[str] = TABLES, candidates: Iterable[str] = CANDIDATES, models: Iterable[str] = MODELS
) -> Iterator[Key]:
    """Yield the entries' keys, by model and then by candidate. Only fine-tunes have more than one model."""
    for model, name, table in product(models, candidates, tables):
        if CANDIDATES[name].suits(TABLES[table]) and (model == "0" or CANDIDATES[name].is_fine_tune):
            yield Key(table, name, *MODELS[model])


def trained(key: Key) -> Entry:
    """Fit a model and answer the held-out rows, and any fold that it left out.

    All but fine-tunes also answer every training row out of fold.
    """
    take_over_process()
    data, candidate = bank_table(key.table), CANDIDATES[key.candidate]
    family, kind = candidate.family, KINDS[candidate.family.kind]
    kind.download(family)
    profile, seeds = kind.profile(family, data.texts("train")), seeds_for(0, "bag", key.seed)
    folds, seconds = out_of_fold_models(data.splits["dev"], FOLDS), defaultdict[str, float](float)

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        started = time.process_time()
        yield
        seconds[stage] += time.process_time() - started

    def fitted(part: TaskData) -> Member[Any]:
        member = kind(family, len(data.labels), "cpu", 1)
        if family.trunk_layers:
            member.share([data.texts("train"), data.texts("test")], Path(states))
        member.fit(Rows(part.texts("train"), part.targets("train")), seeds)
        return member

    def answered(member: Member[Any], part: TaskData, split: str) -> Floats:
        return member.predict(part.texts(split)).probabilities

    with TemporaryDirectory() as states, threadpool_limits(1):
        with timed("fit"):
            member = fitted(part := data.for_fold(key.fold))
        with timed("test"):
            answers = {"test": answered(member, data, "test")}
        if key.fold is not None:
            with timed("dev"):
                answers["fold"] = answered(member, part, "dev")
        if not candidate.is_fine_tune:
            answers["dev"] = np.empty((len(folds), len(data.labels)))
            with timed("dev"):
                for fold, part in enumerate(map(data.for_fold, range(FOLDS))):
                    answers["dev"][folds == fold] = answered(fitted(part), part, "dev")
    record: dict[str, Any] = {
        "family": family.model_dump(mode="json"),
        "revision": profile.revision,
        "seconds": seconds,
    }
    if profile.lengths is not None:
        record["tokens"] = int(profile.lengths.clip(max=family.window).sum())
    return Entry(answers, record | machine() | {"gflops": _gflops()})


def _gflops() -> float:
    """Time one core on a product of a base encoder's shape, so that costs from two machines compare."""
    torch.set_num_threads(1)
    states, weights = (torch.randn(rows, 768).to(fast_dtype(torch.device("cpu"))) for rows in (512, 3072))
    times = []
    for _ in range(20):
        started = time.process_time()
        torch.nn.functional.linear(states, weights)
        times.append(time.process_time() - started)
    return round(2 * 512 * 768 * 3072 / float(np.median(times)) / 1e9, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", nargs="+", choices=CANDIDATES, default=CANDIDATES)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    wanted = parser.parse_args()
    for key in keys(wanted.tables, wanted.candidates, wanted.models):
        with suppress(Timeout), FileLock(LOCKS / f"{key.table}-{key.file.stem}", blocking=False):
            if not key.file.exists():
                (entry := run_in_subprocess(trained, key)).save(key.file)
                print(key.table, key.file.stem, f"{sum(entry.record['seconds'].values()):.0f} s", flush=True)


if __name__ == "__main__":
    main()

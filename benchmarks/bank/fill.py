"""Train the entries that the bank lacks, on one core. Run it once for each core that is free."""

import argparse
import time
from collections.abc import Iterator
from contextlib import suppress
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
from benchmarks.measuring import apart, machine
from study.data.task import TaskData, answerers
from study.engine.process import take_over_process
from study.members.base import Member
from study.members.kinds import KINDS
from study.members.neural.hardware import fast_dtype
from study.members.rows import Rows
from study.plan.plan import seeds_for

LOCKS = Path("out/bank")


def keys() -> Iterator[Key]:
    """Yield every entry's key. Fine-tunes have a second seed, which comes after all the first ones."""
    for seed in (0, 1):
        for name, candidate in CANDIDATES.items():
            if seed == 0 or candidate.is_fine_tune:
                yield from (Key(table, name, seed) for table in TABLES if candidate.suits(TABLES[table]))


def trained(key: Key) -> Entry:
    """Fit on all the rows and answer the held-out ones. All but fine-tunes also answer out of fold."""
    take_over_process()
    data, candidate = bank_table(key.table), CANDIDATES[key.candidate]
    family, kind = candidate.family, KINDS[candidate.family.kind]
    kind.download(family)
    profile, seconds = kind.profile(family, data.texts("train")), {}

    def fitted(part: TaskData) -> Member[Any]:
        member = kind(family, len(data.labels), "cpu", 1)
        if family.trunk_layers:
            member.share([data.texts("train"), data.texts("test")], Path(states))
        member.fit(Rows(part.texts("train"), part.targets("train")), seeds_for(0, "bag", key.seed))
        return member

    with TemporaryDirectory() as states, threadpool_limits(1):
        started = time.process_time()
        member = fitted(data)
        seconds["fit"] = time.process_time() - started
        answers = {"test": member.predict(data.texts("test")).probabilities}
        seconds["test"] = time.process_time() - started - sum(seconds.values())
        if not candidate.is_fine_tune:
            answers["dev"] = np.empty((len(data.splits["dev"]), len(data.labels)))
            for fold, part in enumerate(map(data.for_fold, range(FOLDS))):
                own = answerers(data.splits["dev"], FOLDS) == fold
                answers["dev"][own] = fitted(part).predict(part.texts("dev")).probabilities
            seconds["dev"] = time.process_time() - started - sum(seconds.values())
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
    wanted = parser.parse_args().candidates
    for key in (key for key in keys() if key.candidate in wanted):
        with suppress(Timeout), FileLock(LOCKS / "-".join(map(str, key)), blocking=False):
            if not key.file.exists():
                (entry := apart(trained, key)).save(key.file)
                print(*key, f"{sum(entry.record['seconds'].values()):.0f} s", flush=True)


if __name__ == "__main__":
    main()

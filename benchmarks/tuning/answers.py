"""A family's answers on a tuning table. Each is computed once, and kept in `out/tuning`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from benchmarks.tuning.tables import tuning_table
from study.core.hashing import digest
from study.core.metrics import Floats
from study.data.task import TaskData, out_of_fold_models
from study.members.base import Family, Member
from study.members.kinds import KINDS
from study.members.rows import Rows
from study.plan.plan import seeds_for

FOLDER = Path("out/tuning")

Answers = dict[str, Floats]  # with the processor `seconds` that they took


def on_all_rows(table: str, family: Family, seed: int = 0) -> Answers:
    """One model's for the `held` rows."""

    def compute(data: TaskData) -> Answers:
        return {"held": _fitted(data, data, family, seed).predict(data.texts("test")).probabilities}

    return _kept(table, family, ("all rows", seed), compute)


def out_of_fold(table: str, family: Family, folds: int) -> Answers:
    """Each training row's as `dev`, from the model that left it out."""

    def compute(data: TaskData) -> Answers:
        return {"dev": _folded(data, family, folds)[0]}

    return _kept(table, family, ("out of fold", folds), compute)


def of_folds(table: str, family: Family, folds: int) -> Answers:
    """As `out_of_fold`, with those for the held rows from the models as a `bag`, and as a `soup`."""

    def compute(data: TaskData) -> Answers:
        dev, members = _folded(data, family, folds)
        bag = np.mean([member.predict(data.texts("test")).probabilities for member in members], 0)
        states = [member.network.state_dict() for member in members]
        mean = {name: sum(state[name] for state in states) / folds for name in states[0]}
        members[0].network.load_state_dict(mean)
        return {"dev": dev, "bag": bag, "soup": members[0].predict(data.texts("test")).probabilities}

    return _kept(table, family, ("folds", folds), compute)


def _folded(data: TaskData, family: Family, folds: int) -> tuple[Floats, list[Any]]:
    """The models share their seeds, so that their weights start alike and can be averaged."""
    dev, members = np.empty((len(data.splits["dev"]), len(data.labels))), []
    for fold in range(folds):
        members.append(_fitted(data, part := data.for_fold(fold, folds), family, 0))
        dev[out_of_fold_models(data.splits["dev"], folds) == fold] = (
            members[-1].predict(part.texts("dev")).probabilities
        )
    return dev, members


def _fitted(whole: TaskData, part: TaskData, family: Family, seed: int) -> Member[Any]:
    member = KINDS[family.kind](family, len(whole.labels), "cpu", 1)
    if family.trunk_layers:
        (states := FOLDER / "states" / digest(family.hub_name, family.trunk_layers)).mkdir(
            parents=True, exist_ok=True
        )
        member.share([whole.texts("train"), whole.texts("test")], states)
    member.fit(Rows(part.texts("train"), part.targets("train")), seeds_for(0, "bag", seed))
    return member


def _kept(
    table: str, family: Family, way: tuple[str, int], compute: Callable[[TaskData], Answers]
) -> Answers:
    data = tuning_table(table)
    file = FOLDER / table / f"{digest(data.fingerprint(), family.hub_name, family.identity(), way)}.npz"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            started = time.process_time()
            answers = compute(data)
            np.savez(file, allow_pickle=False, seconds=time.process_time() - started, **answers)
    return dict(np.load(file))

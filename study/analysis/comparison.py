"""Paired differences between any of a study's systems, with p-values that allow for their number."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np

from study.analysis.results import Estimated, SplitName
from study.analysis.task import TaskAnalysis
from study.core.errors import UserError
from study.core.metrics import Metric
from study.data.names import join_names


class Comparison(TypedDict):
    task: str
    split: SplitName
    metric: Metric
    rows: int
    systems: Sequence[str]
    scores: Sequence[float]
    difference: Estimated  # the first less the second, with an interval that allows for no other comparison
    p: float
    p_holm: float
    by_group: bool  # whether whole groups were resampled
    fixed_seeds: Sequence[str]  # the systems that have a member which was not resampled


def compare_systems(analyses: Mapping[str, TaskAnalysis], names: Sequence[str]) -> list[Comparison]:
    """Compare each pair of the systems on each task. The correction counts them all."""
    if len(names := list(dict.fromkeys(names))) < 2:
        raise UserError("Name two different systems or more, as in `study compare SPEC bert/soft linear`.")
    found = [each for task, analysis in analyses.items() for each in _pairs(task, analysis, names)]
    corrected = holm([each["p"] for each in found])
    return [{**each, "p_holm": p} for each, p in zip(found, corrected, strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjusted p-values, which bound the chance of any false positive among them."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in stepped[np.argsort(order)]]


def _pairs(task: str, analysis: TaskAnalysis, names: list[str]) -> Iterator[Comparison]:
    scored, split, metric = analysis.scored, analysis.results["scored"][-1], analysis.results["metric"]
    for name in names:
        if name not in scored:
            known = ", ".join(scored) or "none yet, so `study run` first"
            raise UserError(f'{task} has no system "{name}". Its systems are: {known}.')
    if refits := [name for name in names if split not in scored[name].splits]:
        raise UserError(
            f"{join_names(refits)} has trained on dev, and {task} has no test scores. Leave it out."
        )
    for pair in combinations(names, 2):
        first, second = (scored[name] for name in pair)
        difference = first.over(second, split)
        yield {
            "task": task,
            "split": split,
            "metric": metric,
            "rows": len(first.splits[split].truth),
            "systems": pair,
            "scores": [float(each.by_row[split][metric].value) for each in (first, second)],
            "difference": difference.as_difference(),
            "p": (p := difference.p_value()),
            "p_holm": p,  # until `compare_systems` has every pair's
            "by_group": split in first.by_group,
            "fixed_seeds": [name for name in pair if _has_fixed_seeds(analysis, name)],
        }


def _has_fixed_seeds(analysis: TaskAnalysis, name: str) -> bool:
    if analysis.scored[name].about["resampled"] == "rows":
        return True
    vote = analysis.candidates.get(name)  # the mean of single members is no candidate
    return bool(vote and min(map(len, (vote.with_collapsed or vote).system.members.values())) == 1)

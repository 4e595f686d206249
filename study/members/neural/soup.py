"""A model soup (Wortsman et al. 2022): the mean of the weights that several runs reach from one start."""

from copy import deepcopy
from typing import TYPE_CHECKING

import torch

from study.core.hashing import seed_from
from study.members.neural import training
from study.members.neural.network import Network
from study.members.rows import Log, Rows, Seeds

if TYPE_CHECKING:
    from study.members.neural.settings import IterativeFamily


def fit(
    network: Network, family: "IterativeFamily", runs: int, train: Rows, holdout: Rows, seeds: Seeds, log: Log
) -> None:
    """Average runs that differ in batch order and dropout. Without one start, the mean would be noise."""
    start = deepcopy(network.state_dict())
    sums = {name: torch.zeros_like(weight) for name, weight in start.items() if weight.is_floating_point()}
    done = last = run = 0

    def log_in_turn(step: int, metrics: dict[str, float]) -> None:
        nonlocal last
        last = max(last, done + step)
        progress = {"progress": (run + metrics["progress"]) / runs} if "progress" in metrics else {}
        log(step and done + step, metrics | progress)

    for run in range(runs):
        network.load_state_dict(start)
        own = seeds._replace(order=seed_from(seeds.order, run), dropout=seed_from(seeds.dropout, run))
        training.fit(network, family, train, holdout, own, log_in_turn)
        done, reached = last, network.state_dict()
        for name in sums:
            sums[name] += reached[name]
    network.load_state_dict(start | {name: total / runs for name, total in sums.items()})

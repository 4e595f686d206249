"""BERT base in batches of 48: a member's training speed against `Trainer`'s and the hardware's limit."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from benchmarks import contenders
from benchmarks.measuring import apart, now, spread
from benchmarks.workload import BERT_BASE, Workload, bare, english_a, hardware
from study.members.neural.hardware import fast_dtype, pick_device

ROUNDS = 3
BUDGET_SECONDS = 720  # on a slow processor, the longest contender is not repeated beyond this


def measure(workload: Workload, device: torch.device) -> dict[str, list[float]]:
    """Each contender's ms a token in each round. They take turns, so that drift touches all alike."""
    steps = (10, 1, 1) if device.type == "cpu" else (300, 30, 4)
    operations = contenders.operations_per_token(workload.encoder)
    found: dict[str, list[float]] = defaultdict(list)
    started = now()
    for number in range(ROUNDS):
        found["limit"].append(1000 * operations / apart(contenders.peak_flops, device))
        found["member"].append(apart(contenders.member, workload, device, steps[0]))
        found["default"].append(apart(contenders.default_trainer, workload, device, steps[1]))
        if not number or (now() - started) * ROUNDS / (number + 0.4) < BUDGET_SECONDS:
            found["tuned"].append(apart(contenders.tuned_trainer, workload, device, steps[2]))
        print(
            f"Round {number + 1}:",
            ", ".join(f"{name} {each[-1]:.4g}" for name, each in found.items()),
            flush=True,
        )
    print(f"Fastest product: {operations / min(found['limit']) / 1e6:,.0f} GFLOP/s")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bare", action="store_true", help="random weights and made-up posts: no hub, no data"
    )
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    device = pick_device(options.device)
    print(f"{hardware(device)}, torch {torch.__version__}", flush=True)
    with TemporaryDirectory() as folder:
        found = measure(
            bare(Path(folder)) if options.bare else Workload(BERT_BASE, english_a("train")), device
        )
    for name, values in found.items():
        print(f"{name}: {spread(values)} ms a token")
    ours = median(found["member"])
    rivals = {
        "vs_default": median(found["default"]),
        "vs_tuned": median(found["tuned"]),
        "of_peak": min(found["limit"]),
    }
    ratios = {name: round(value / ours, 3) for name, value in rivals.items()}
    print(json.dumps({"dtype": str(fast_dtype(device)).removeprefix("torch."), **ratios}))


if __name__ == "__main__":
    main()

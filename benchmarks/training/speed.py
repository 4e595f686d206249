"""A member's training speed against `Trainer`'s and the hardware's limit."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.measuring import hardware, now, run_in_subprocess, spread
from benchmarks.training import contenders
from benchmarks.training.workload import BERT_BASE, Workload, bare, english_a
from study.members.neural.hardware import pick_device
from study.recipe.encoders import ENCODERS

ROUNDS = 3
RIVALS = ("default", "tuned")
BUDGET_SECONDS = 720  # on a slow processor, the longest contender is not repeated beyond this
TIMED_POSTS = 480  # of a member on a CPU
# The paper's encoder and settings, and the default recipe's for a small English table
FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {"paper": (BERT_BASE, {})} | {
    name: (encoder, settings | {"batch_size": 16, "max_length": 128})
    for name, (encoder, _, settings) in ENCODERS["en"].items()
    if settings["kind"] == "transformer"
}


def measure(
    workload: Workload, device: torch.device, rounds: int, rivals: list[str]
) -> dict[str, list[float]]:
    """Each contender's ms a token in each round. They take turns, so that drift touches all alike."""
    steps = (TIMED_POSTS // workload.family().batch_size, 1, 1) if device.type == "cpu" else (300, 30, 4)
    operations = contenders.operations_per_token(workload.encoder)
    found: dict[str, list[float]] = defaultdict(list)
    started = now()
    for number in range(rounds):
        found["limit"].append(
            1000 * operations / run_in_subprocess(contenders.peak_flops, device, workload.dtype(device))
        )
        found["member"].append(run_in_subprocess(contenders.member, workload, device, steps[0]))
        if "default" in rivals:
            found["default"].append(run_in_subprocess(contenders.default_trainer, workload, device, steps[1]))
        has_time = not number or (now() - started) * rounds / (number + 0.4) < BUDGET_SECONDS
        if "tuned" in rivals and has_time:
            found["tuned"].append(run_in_subprocess(contenders.tuned_trainer, workload, device, steps[2]))
        print(
            f"Round {number + 1}:",
            ", ".join(f"{name} {each[-1]:.4g}" for name, each in found.items()),
            flush=True,
        )
    print(f"Fastest product: {operations / min(found['limit']) / 1e6:,.0f} GFLOP/s")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--family", choices=FAMILIES, default="paper")
    source.add_argument("--bare", action="store_true", help="random weights, made-up posts: no hub, no data")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=RIVALS, help="which Trainers to time")
    options = parser.parse_args()
    device = pick_device(options.device)
    print(f"{hardware(device)}, torch {torch.__version__}", flush=True)
    with TemporaryDirectory() as folder:
        encoder, settings = FAMILIES[options.family]
        workload = bare(Path(folder)) if options.bare else Workload(encoder, english_a("train"))
        workload = workload._replace(settings=settings | {"precision": options.precision})
        found = measure(workload, device, options.rounds, options.rivals)
    for name, values in found.items():
        print(f"{name}: {spread(values)} ms a token")
    ours = median(found["member"])
    rivals = {f"vs_{name}": median(found[name]) for name in options.rivals} | {"of_peak": min(found["limit"])}
    ratios = {name: round(value / ours, 3) for name, value in rivals.items()}
    print(json.dumps({"dtype": str(workload.dtype(device)).removeprefix("torch."), **ratios}))


if __name__ == "__main__":
    main()

"""Which trains BERT base faster: one member on two threads, or two members on one each."""

import json
from statistics import median

import torch

from benchmarks.measuring import run_in_subprocess, spread, together
from benchmarks.training.contenders import member, operations_per_token, peak_flops
from benchmarks.training.workload import BERT_BASE, Workload, english_a

ROUNDS, STEPS = 2, 5


def main() -> None:
    workload, cpu, gains = Workload(BERT_BASE, english_a("train")), torch.device("cpu"), []
    shares, operations = [], operations_per_token(BERT_BASE)
    for _ in range(ROUNDS):
        limit = 1000 * operations / run_in_subprocess(peak_flops, cpu, workload.dtype(cpu))
        alone = run_in_subprocess(member, workload, cpu, STEPS, 2)
        pair = 1 / sum(1 / each for each in together(2, member, workload, cpu, STEPS, 1))
        print(f"ms a token: {alone:.3f} for one member, {pair:.3f} for two", flush=True)
        gains.append(alone / pair)
        shares.append(limit / pair)
    print(f"Two members are {spread(gains)} times as fast, at {spread(shares)} of the peak")
    print(
        json.dumps(
            {"two_members_vs_two_threads": round(median(gains), 3), "of_peak": round(median(shares), 3)}
        )
    )


if __name__ == "__main__":
    main()

"""A frozen encoder's pass over one shard of posts, against the stock model on length-sorted batches."""

import argparse
import json
from statistics import median

import torch

from benchmarks.measuring import hardware, now, spread
from benchmarks.tables import encoders_by_size
from benchmarks.training.workload import english_a
from study.engine.processes.environment import take_over_process
from study.members.neural.hardware import fast_dtype
from study.members.neural.network import Tokens, micro_batches
from study.members.transformer.encoders import encode
from study.members.transformer.frozen import SHARD
from study.members.transformer.padding import run_padded
from study.members.transformer.settings import FrozenFamily
from study.members.transformer.trunk import MEANS_AT_ONCE, Trunk

CPU = torch.device("cpu")


@torch.no_grad()
def seconds(trunk: Trunk, posts: list[Tokens], dtype: torch.dtype) -> tuple[float, float]:
    """Ours, and the stock model's."""
    with torch.autocast("cpu", enabled=dtype != torch.float32):
        started = now()
        trunk.layer_means(posts)
        between = now()
        for batch in micro_batches([len(post) for post in posts], MEANS_AT_ONCE, True):
            run_padded(trunk.encoder, [posts[i] for i in batch], trunk.tokenizer.pad_token_id)
        return between - started, now() - between


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=encoders_by_size("en")["sentence"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    take_over_process()
    print(f"{hardware(CPU)}, torch {torch.__version__}", flush=True)
    family = FrozenFamily(kind="frozen", encoder=options.encoder)
    trunk = Trunk.cut(family)[0]
    posts = encode(trunk.tokenizer, english_a("train").texts, family.max_length)
    shards = [posts[number * SHARD :][:SHARD] for number in range(options.rounds)]
    ratios = {}
    for dtype in dict.fromkeys([fast_dtype(CPU), torch.float32]):
        seconds(trunk, posts[-2:], dtype)  # to warm up
        found = [seconds(trunk, shard, dtype) for shard in shards]
        name, gains = str(dtype).removeprefix("torch."), [stock / ours for ours, stock in found]
        print(f"{name}: {spread([SHARD / ours for ours, _ in found])} posts a second, {spread(gains)} times")
        ratios[name] = round(median(gains), 3)
    rounded, started = Trunk(trunk.encoder, trunk.tokenizer), now()
    rounded.use_onnx_int8(torch.get_num_threads())
    print(f"Converting it to int8 took {now() - started:.1f} s")
    gains = [stock / ours for ours, stock in (seconds(rounded, shard, fast_dtype(CPU)) for shard in shards)]
    print(f"int8: {spread(gains)} times the stock model in its fastest precision")
    print(json.dumps(ratios | {"int8": round(median(gains), 3)}))


if __name__ == "__main__":
    main()

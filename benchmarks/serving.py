"""How fast BERT base answers English A's test posts: exported, in int8, on a trunk, and in a pipeline."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.contenders import CLASSES, SEEDS
from benchmarks.measuring import now, spread
from benchmarks.workload import BERT_BASE, RECIPE, english_a, hardware
from study.data.benchmarks.catalogue import read_split
from study.engine.process import take_over_process
from study.ensembles.soft import Soft
from study.ensembles.system import System
from study.members.base import TRUNK
from study.members.kinds import KINDS, parse_family
from study.serving.ensemble import MANIFEST, SYSTEM, Ensemble, Manifest, bag_folder, weights_folder
from study.serving.quantizing import write_int8

ROUNDS = 3  # each takes a third of the posts
BAG, FROZEN = 15, 10


def export(folder: Path, members: int, **changes: Any) -> Path:
    """An exported model's ensemble. Its members are one that took a single step, as only speed counts."""
    family = parse_family(
        {"kind": "transformer", "encoder": BERT_BASE, "normalize": "trac", **RECIPE, **changes}
    )
    member = KINDS[family.kind](family.changed({"epochs": 1}), CLASSES)
    member.fit(english_a("train").take(np.arange(12)), SEEDS)
    member.save(folder.with_suffix(".member"))
    bag_folder(folder, "bert").mkdir(parents=True)
    for index in range(members):
        weights_folder(folder, "bert", index).symlink_to(folder.with_suffix(".member"))
    if member.trunk:
        member.trunk.save(bag_folder(folder, "bert") / TRUNK)
    bag = {"bert": list(range(members))}
    (folder / MANIFEST).write_text(
        Manifest(labels=("a", "b", "c"), members=bag, aggregations={}).model_dump_json()
    )
    (folder / SYSTEM).write_text(System("bert", bag, "soft", Soft()).to_json())
    return folder


def main() -> None:
    take_over_process()
    print(hardware(torch.device("cpu")))
    texts = list(read_split("trac2/eng/a", "test")["text"])
    with TemporaryDirectory() as scratch:
        folders = {"member": export(Path(scratch, "member"), 1), "int8": Path(scratch, "int8")}
        folders["bag_on_trunk"] = export(Path(scratch, "bag"), BAG, frozen_layers=FROZEN)
        write_int8(folders["member"], folders["int8"])
        pipeline = transformers.pipeline("text-classification", BERT_BASE, device="cpu")
        contenders: dict[str, Callable[[list[str]], object]] = {
            "pipeline": partial(pipeline, truncation=True, max_length=RECIPE["max_length"]),
            **{name: Ensemble(folder, "cpu").predict for name, folder in folders.items()},
        }
        seconds = {name: np.zeros(ROUNDS) for name in contenders}
        for number in range(ROUNDS):
            for name, predict in contenders.items():
                predict(texts[:8])
                started = now()
                predict(texts[number::ROUNDS])
                seconds[name][number] = now() - started
    for name, taken in seconds.items():
        print(f"{name}: {len(texts) / taken.sum():.1f} posts a second,", end=" ")
        print(f"{spread(list(seconds['pipeline'] / taken))} times the pipeline")
    total = {name: taken.sum() for name, taken in seconds.items()}
    ratios = {
        "vs_pipeline": total["pipeline"] / total["member"],
        "int8_vs_pipeline": total["pipeline"] / total["int8"],
        "bag_in_members": total["bag_on_trunk"] / total["member"],
    }
    print(json.dumps({name: round(ratio, 2) for name, ratio in ratios.items()}))


if __name__ == "__main__":
    main()

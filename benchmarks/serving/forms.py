"""How one member is served, on English A's test posts: its speed, its start and its size."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from benchmarks.measuring import hardware
from benchmarks.serving.speed import speeds
from benchmarks.serving.start import fresh_environment, starts
from benchmarks.training.contenders import CLASSES, SEEDS
from benchmarks.training.workload import BERT_BASE, RECIPE, english_a
from study.data.benchmarks.catalogue import read_split
from study.engine.processes.environment import take_over_process
from study.ensembles.soft import Soft
from study.ensembles.system import System
from study.export.forms import Form
from study.members.base import TRUNK
from study.members.kinds import KINDS, parse_family
from study.members.transformer.encoders import shape_of
from study.serving.ensemble import FORMAT, MANIFEST, SYSTEM, Ensemble, Manifest, bag_folder, weights_folder
from study.tracking.models import save_model

PARTS = ("speed", "trunk", "start", "size")
FORMS = {"member": Form(), "int8": Form(int8=True), "onnx": Form(onnx=True), "onnx_int8": Form(True, True)}
BAG, OWN_LAYERS = 15, 2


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
    manifest = Manifest(format=FORMAT, labels=("a", "b", "c"), members=bag, aggregations={})
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    (folder / SYSTEM).write_text(System("bert", bag, "soft", Soft()).to_json())
    return folder


def as_model(ensemble: Ensemble, folder: Path) -> Path:
    model = folder.with_name("model")
    save_model(model, folder, ensemble.manifest.answer_columns(ensemble.system), ensemble.needs, "")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=BERT_BASE)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--posts", type=int, default=1200, help="that are answered in bulk")
    options = parser.parse_args()
    take_over_process()
    print(hardware(torch.device("cpu")), options.encoder)
    texts = list(read_split("trac2/eng/a", "test")["text"])[: options.posts]
    found: dict[str, float] = {}
    with TemporaryDirectory() as scratch:
        # Mean pooling runs the whole last layer, as the pipeline does.
        member = export(Path(scratch, "member"), 1, encoder=options.encoder, pooling="mean")
        folders = {}
        for name, form in FORMS.items():
            Path(scratch, "forms", name).mkdir(parents=True)
            (link := Path(scratch, "forms", name, "ensemble")).symlink_to(member)
            folders[name] = form.of(link)
        if "trunk" in options.parts:
            frozen = shape_of(options.encoder, None).layers - OWN_LAYERS
            folders["bag_on_trunk"] = export(
                Path(scratch, "bag"), BAG, encoder=options.encoder, pooling="mean", frozen_layers=frozen
            )
        ensembles = {name: Ensemble(folder, "cpu") for name, folder in folders.items()}
        if {"speed", "trunk"} & {*options.parts}:
            found |= speeds(options.encoder, ensembles, texts)
        light = as_model(ensembles["onnx_int8"], folders["onnx_int8"])
        if "start" in options.parts:
            found |= starts(as_model(ensembles["member"], folders["member"]), light)
        if "size" in options.parts:
            found |= fresh_environment(light, Path(scratch, "environment"))
    print(json.dumps({name: round(value, 2) for name, value in found.items()}))


if __name__ == "__main__":
    main()

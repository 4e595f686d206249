"""Converting a saved ensemble to ONNX."""

import shutil
from pathlib import Path

from study.export.coverage import raise_for_uncovered, uncovered
from study.members.base import HEADER
from study.members.exporter import OnnxModel
from study.members.kinds import described_member, exporter_for, load_bag
from study.members.probes import copy_probes
from study.serving.ensemble import MANIFEST, Manifest, bag_folder, weights_folder


def write_onnx(source: Path, target: Path, int8: bool = False) -> None:
    """Write an ONNX copy of the ensemble. Everything but its members is copied or linked as it is."""
    raise_for_uncovered(uncovered(source))
    manifest = Manifest.read(source)
    firsts = [weights_folder(source, name, indexes[0]) for name, indexes in manifest.members.items()]
    model = OnnxModel(target, [described_member(first).family for first in firsts], int8)
    bags = {first.parent for first in firsts}
    shutil.copytree(source, target, True, lambda folder, names: names if Path(folder) in bags else [])
    for name, indexes in manifest.members.items():
        for index, member in zip(indexes, load_bag(bag_folder(source, name), indexes), strict=True):
            (folder := weights_folder(target, name, index)).mkdir()
            shutil.copy(weights_folder(source, name, index) / HEADER, folder)
            exporter_for(member.family).save_onnx(member, folder, model)
            copy_probes(weights_folder(source, name, index), folder)
    converted = manifest.model_copy(update={"runtime": "onnx"})
    (target / MANIFEST).write_text(converted.model_dump_json(indent=2), "utf-8")

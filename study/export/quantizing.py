"""Quantizing a saved ensemble to int8, for torch."""

import shutil
from pathlib import Path

from study.members.base import TRUNK
from study.members.kinds import exporter_for, load_bag
from study.members.probes import copy_probes
from study.serving.ensemble import Manifest, bag_folder, weights_folder


def write_int8(source: Path, target: Path) -> None:
    """Write an int8 copy of the ensemble. Whatever has no int8 form is linked to, as it is."""
    shutil.copytree(source, target, symlinks=True)
    manifest = Manifest.read(source)
    for family, indexes in manifest.members.items():
        trunk = None
        for index, member in zip(indexes, load_bag(bag_folder(source, family), indexes), strict=True):
            if member.has_int8:
                exporter_for(member.family).quantize(member)
                member.save(folder := _emptied(weights_folder(target, family, index)), with_trunk=False)
                copy_probes(weights_folder(source, family, index), folder)
                trunk = member.trunk
        if trunk:
            trunk.quantize()
            trunk.save(_emptied(bag_folder(target, family) / TRUNK))


def _emptied(place: Path) -> Path:
    place.unlink()  # a link into the store, which must not be written through
    return place

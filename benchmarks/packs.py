"""A study's results from its packed files alone."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from study.analysis.stats.splits import Json
from study.analysis.task import analyze_task
from study.spec import Spec
from study.store.evidence import gather
from study.store.folder import FolderStore
from study.store.packs.file import Packed
from study.store.packs.matching import match
from study.store.packs.reading import unpack_task
from study.store.packs.searches import PackedSearch


def unpacked(spec: Spec, files: Sequence[Packed | PackedSearch]) -> dict[str, Json]:
    """Of each task that has files. A search's outcome is in its match, so no trial is recorded."""
    tasks: dict[str, Json] = {}
    for each in match(spec, files, None):
        with TemporaryDirectory() as scratch:
            unpack_task(store := FolderStore(spec.name, Path(scratch)), each._replace(searches={}))
            tasks[each.plan.name] = dict(analyze_task(spec, each.plan.name, gather(store, each.plan)).results)
    return tasks

"""What a store can do without: weights and features that no spec uses, and versions that no alias needs."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from study.serving.saved import REGISTRY
from study.store.evidence import student_jobs
from study.store.format import Artifact, Tag
from study.store.records import find_members
from study.store.tasks import stored_specs
from study.store.trunks import find_trunk
from study.store.tuning import load_plans
from study.tracking import registry, sharing
from study.tracking.aliases import CHALLENGERS
from study.tracking.artifacts import local_folder, local_path
from study.tracking.relocation import is_in_another_store
from study.tracking.store import MlflowStore

PARTS = {"weights": Artifact.WEIGHTS, "features": Artifact.FEATURES}


class Spare(NamedTuple):
    kind: str
    name: str
    size: int  # what deleting it frees, once the spares before it have gone
    delete: Callable[[], int | None]  # which gives the size that it freed, if that may be less


def spares(store: MlflowStore) -> list[Spare]:
    disk, found = _Disk(), []
    for version in _spare_versions(store):
        folder = local_path(place := registry.location(store, version))
        if store.database and is_in_another_store(folder, store.home):
            continue
        files = get_artifact_repository(place, tracking_uri=store.uri)
        size = disk.free(folder) if folder else _remote_size(files)
        name = f"{REGISTRY}{version.name}/{version.version}"
        found.append(Spare("version", name, size, partial(_delete_version, store, version, files)))
    for run, part in _spare_parts(store):
        folder = local_folder(run)
        if store.database and is_in_another_store(folder, store.home):
            continue
        if size := store.files.size(run, PARTS[part]):
            size = disk.free(folder / PARTS[part]) if folder else size
            found.append(Spare(part, run.info.run_name, size, partial(_delete_part, store, run, part)))
    if copies := list(sharing.copies(filter(disk.keeps, sharing.weight_folders(store)))):
        name, size = "weights that the store holds more than once", sum(copy.size for copy in copies)
        found.append(Spare("copies", name, size, partial(sharing.share, store, copies)))
    return found


class _Disk:
    """Tallies deletions. A file with several links is freed with the last of them."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._links: Counter[tuple[int, int]] = Counter()

    def free(self, path: Path) -> int:
        self._paths.add(path)
        size = 0
        for stat in (file.stat() for file in [path, *path.rglob("*")] if file.is_file()):
            self._links[stat.st_dev, stat.st_ino] += 1
            size += stat.st_size if self._links[stat.st_dev, stat.st_ino] == stat.st_nlink else 0
        return size

    def keeps(self, path: Path) -> bool:
        return self._paths.isdisjoint([path, *path.parents])


def _spare_versions(store: MlflowStore) -> list[ModelVersion]:
    """List our versions with no alias or stage, that no alias would roll back to and that share no files."""
    versions = {(each.name, str(each.version)): each for each in registry.versions(store)}
    needed = {
        key
        for key, each in versions.items()
        if Tag.EXPORT_KEY not in each.tags or each.current_stage not in (None, "None", "Archived")
    }
    for name, held in registry.all_aliases(store).items():
        for alias, number in held.items():
            needed.add((name, number))
            if alias not in CHALLENGERS and (name, number) in versions:
                needed.add((name, versions[name, number].tags.get(Tag.REPLACED + alias, number)))
    places = {key: registry.location(store, each) for key, each in versions.items()}
    users = Counter(places.values())
    spare = [each for key, each in versions.items() if key not in needed and users[places[key]] == 1]
    return sorted(spare, key=lambda each: (each.name, int(each.version)))


def _remote_size(files: ArtifactRepository, path: str | None = None) -> int:
    entries = files.list_artifacts(path)
    return sum(_remote_size(files, each.path) if each.is_dir else each.file_size or 0 for each in entries)


def _delete_version(store: MlflowStore, version: ModelVersion, files: ArtifactRepository) -> None:
    """Delete a version's files, and then its record, as on a full disk the database can't change before."""
    files.delete_artifacts()
    store.client.delete_model_version(version.name, version.version)
    with suppress(MlflowException):  # someone may have deleted it in the UI
        store.client.delete_logged_model(str(version.source).removeprefix(REGISTRY))


def _spare_parts(store: MlflowStore) -> Iterator[tuple[Run, str]]:
    """Yield the weights and features of runs that failed, were deleted or superseded, or are now unused."""
    runs = [run for run in store.find(status=None, deleted=True) if Tag.KEEPS in run.data.tags]
    needed: set[tuple[str, str]] = set()
    for plan in (plan for spec in stored_specs(store) for plan in load_plans(store, spec)):
        jobs = student_jobs(store, plan)
        for family in plan.families:
            jobs += plan.bag(family) + (plan.refit(family) if plan.spec.refit else [])
        found = find_members(store, jobs, whole=False)
        needed |= {
            (found[job.key].info.run_id, part) for job in jobs if job.key in found for part in job.keeps
        }
        trunks = (find_trunk(store, key) for key in {job.trunk_key for job in jobs if "weights" in job.keeps})
        needed |= {(trunk.info.run_id, "weights") for trunk in trunks if trunk}
    for run in runs:
        if run.info.status != "RUNNING":
            yield from ((run, part) for part in PARTS if (run.info.run_id, part) not in needed)


def _delete_part(store: MlflowStore, run: Run, part: str) -> None:
    """Delete a run's weights or features, and update its tag. It stays finished, with its predictions."""
    run = store.get(run.info.run_id)
    store.files.delete(run, PARTS[part])
    if run.info.lifecycle_stage == "active":
        keeps = set(run.data.tags[Tag.KEEPS].split(",")) - {part}
        store.set_tags(run.info.run_id, {Tag.KEEPS: ",".join(sorted(keeps))})

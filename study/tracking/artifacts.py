"""Writing and reading a run's files, wherever the store keeps them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Run, RunTag
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from study.core.errors import StudyError, UserError
from study.store.contract import Files
from study.store.format import FORMAT, Tag
from study.tracking import checksums

SMALL = 1_000_000  # bytes; `is_intact` hashes a file up to this size, and only measures a larger one


class Artifacts(Files[Run]):
    def __init__(self, client: MlflowClient) -> None:
        self.client = client
        self._intact: set[tuple[str, str]] = set()

    @contextmanager
    def writing(self, run_id: str, path: str | None = None, checked: bool = True) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            yield Path(folder)
            # The client's own call remembers a run's folder by its id, which a copied store shares.
            self._repository(self.client.get_run(run_id)).log_artifacts(folder, path)
            if checked:
                tags = checksums.checksum_tag(Path(folder), path)
                self.client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])

    @contextmanager
    def reading(self, run: Run, path: str) -> Iterator[Path]:
        """Yield a local path to an artifact, file or folder, once it has matched its checksum."""
        if int(run.data.tags.get(Tag.FORMAT, FORMAT)) > FORMAT:
            raise UserError(f'The run "{run.info.run_name}" is from a later release. Upgrade to read it.')
        with ExitStack() as stack:
            if root := local_folder(run):
                local = root / path
            else:
                scratch = stack.enter_context(TemporaryDirectory())
                local = Path(self._repository(run).download_artifacts(path, scratch))
            if not checksums.matches(run, path, local):
                if checksums.recorded(run, path):  # so that the next command sees it without reading it all
                    self.client.set_tag(run.info.run_id, Tag.DAMAGED, path)
                raise StudyError(
                    f'{path} of the run "{run.info.run_name}" is missing or damaged. '
                    "`study run` makes it again."
                )
            yield local

    def holds(self, run: Run, path: str) -> bool:
        return bool(checksums.recorded(run, path))

    def is_intact(self, run: Run, path: str = "") -> bool:
        """Check the files at or under a path quickly. A large one is only hashed when it is read."""
        files = checksums.recorded(run, path)
        damaged = run.data.tags.get(Tag.DAMAGED)
        if damaged and PurePosixPath(damaged).is_relative_to(path):
            return False
        if (run.info.run_id, path) in self._intact:
            return True
        sizes = self._sizes(run, files)
        if any(sizes.get(file) != size for file, (size, _) in files.items()):
            return False
        if root := local_folder(run):
            small = [file for file, (size, _) in files.items() if size <= SMALL]
            if not all(checksums.matches(run, file, root / file) for file in small):
                return False
        self._intact.add((run.info.run_id, path))
        return True

    def needs_writing(self, run_id: str, path: str) -> bool:
        """Return whether the files are absent or damaged, and clear any damage tag, as they are rewritten."""
        run = self.client.get_run(run_id)
        if checksums.recorded(run, path) and self.is_intact(run, path):
            return False
        if PurePosixPath(run.data.tags.get(Tag.DAMAGED, "")).is_relative_to(path):
            self.client.delete_tag(run_id, Tag.DAMAGED)
        return True

    def _repository(self, run: Run) -> ArtifactRepository:
        return get_artifact_repository(run.info.artifact_uri, tracking_uri=self.client.tracking_uri)

    def _sizes(self, run: Run, files: checksums.Checksums) -> dict[str, int | None]:
        if root := local_folder(run):
            return {file: (root / file).stat().st_size for file in files if (root / file).is_file()}
        repository = self._repository(run)
        folders = {file.rpartition("/")[0] or None for file in files}
        return {each.path: each.file_size for folder in folders for each in repository.list_artifacts(folder)}

    def delete(self, run: Run, path: str) -> None:
        """Delete an artifact, and then its tag, as on a full disk the database can't change before that."""
        self._repository(run).delete_artifacts(path)
        if Tag.CHECKSUMS + path in run.data.tags and run.info.lifecycle_stage == "active":
            self.client.delete_tag(run.info.run_id, Tag.CHECKSUMS + path)

    def size(self, run: Run, path: str) -> int:
        repository = self._repository(run)
        files = [
            *(each for each in repository.list_artifacts() if each.path == path),
            *repository.list_artifacts(path),
        ]
        return sum({each.path: each.file_size or 0 for each in files}.values())


def local_folder(run: Run) -> Path | None:
    return local_path(run.info.artifact_uri)


def local_path(uri: str) -> Path | None:
    return Path(local_file_uri_to_path(uri)) if urlsplit(uri).scheme in ("", "file") else None

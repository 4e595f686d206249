"""MLflow records where artifacts are as absolute paths, which a moved or copied folder leaves behind."""

import sqlite3
from contextlib import closing
from pathlib import Path

MARKER = ".location"
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def is_in_another_store(folder: Path | None, home: Path) -> bool:
    """Return whether the folder is in another store, as when a database was copied without artifacts."""
    homes = [each for each in folder.resolve().parents if (each / MARKER).is_file()] if folder else []
    return bool(homes) and homes[0] != home.resolve()


def relocate(database: Path, home: Path) -> None:
    """Point the database at the artifacts beside it, if the folder was last opened somewhere else."""
    marker = home / MARKER
    last = Path(marker.read_text("utf-8")) if marker.is_file() and marker.stat().st_size else None
    if last == home:
        return
    if last:
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            for old, new in ((f"{last}/", f"{home}/"), (f"{last.as_uri()}/", f"{home.as_uri()}/")):
                for table, column in LOCATIONS.items():
                    connection.execute(
                        f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                        f"where substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
    marker.write_text(str(home), "utf-8")

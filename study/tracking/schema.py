"""A new SQLite database for MLflow, whose migrations would each wait for the disk."""

import sqlite3
from contextlib import closing
from pathlib import Path


def create_if_missing(database: Path) -> None:
    """Create the schema in memory and write it in one transaction, so that a kill leaves no half of it."""
    if database.is_file() and database.stat().st_size:
        return
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import create_engine

    with closing(sqlite3.connect(":memory:")) as draft, closing(sqlite3.connect(database)) as target:
        _initialize_tables(create_engine("sqlite://", creator=lambda: draft))
        draft.backup(target)

"""Telling the user what to do when the store itself fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from optuna.exceptions import StorageInternalError
from sqlalchemy.exc import SQLAlchemyError

from study.core.credentials import redact
from study.core.errors import StudyError


@contextmanager
def explained_faults() -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, StorageInternalError, OSError) as error:
        lines = [line for line in redact(str(error)).splitlines() if line and "autoflush" not in line]
        cause = "".join(lines[:1])[:400]
        full = any(words in cause for words in ("No space left", "quota exceeded", "disk is full"))
        advice = "Free some space (`study prune` shows what can go)" if full else "Put that right"
        raise StudyError(
            f"The store or the disk failed: {cause}\n"
            f"{advice}, and run the same command. What had finished is kept."
        ) from None

"""Telling the user what to do when the store itself fails."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from optuna.exceptions import StorageInternalError
from sqlalchemy.exc import SQLAlchemyError

from study.errors import StudyError
from study.tracking.credentials import redacted


@contextmanager
def explained_faults() -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, StorageInternalError, OSError) as error:
        cause = redacted(str(error)).strip().partition("\n")[0][:400]
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in cause
        advice = "Free some space (`study prune` shows what can go)" if full else "Put that right"
        raise StudyError(
            f"The store or the disk failed: {cause}\n"
            f"{advice}, and run the same command. What had finished is kept."
        ) from None

"""The fork server imports this to do, once for all workers, the slow part of opening any store."""

import mlflow.store.model_registry.sqlalchemy_store
import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
from sqlalchemy.orm import configure_mappers

import study.tracking.store  # noqa: F401

configure_mappers()

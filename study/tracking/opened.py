"""Importing this does the part of opening a store that is the same for every store, so forks share it."""

import mlflow.store.model_registry.sqlalchemy_store
import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
from sqlalchemy.orm import configure_mappers

import study.tracking.store  # noqa: F401

configure_mappers()

"""Comparing a new version with an alias's holder, on the dev rows that neither has learnt from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from zipfile import BadZipFile

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from safetensors import SafetensorError

from study.analysis.selection.routing import EVERY_POST
from study.core.errors import StudyError, UserError
from study.core.files import bytes_in
from study.data.names import join_quoted
from study.data.task import TaskData
from study.monitoring.compared_model import ComparedModel
from study.monitoring.must_pass import check_must_pass
from study.monitoring.promotion import Verdict, compare_models
from study.plan.plan import Plan
from study.serving.saved import ENSEMBLE, REGISTRY
from study.serving.seen import hashes
from study.store.format import Tag
from study.store.history import history
from study.tracking import registry
from study.tracking.models import model_folder
from study.tracking.store import MlflowStore

UNREADABLE = (UserError, StudyError, OSError, ValueError, EOFError, BadZipFile, SafetensorError)


def verdict(
    store: MlflowStore, plan: Plan, new: ModelVersion, alias: str, holder: str, ruled_out: Sequence[str]
) -> Verdict:
    """Decide whether the new version takes the alias from its holder.

    `ruled_out` has the systems that today's choice passed over, such as for missing the operating point.
    A model that can't be read raises `StudyError`, and is never taken for a lack of evidence.
    """
    held, title = store.client.get_model_version(new.name, holder), f"version {holder}"
    if Tag.WITHDRAWN + alias in new.tags:
        return Verdict(False, f"It had the alias {alias} before, and was rolled back.")
    if registry.is_lost(store, held) and _scores(held) == _scores(new):
        return Verdict(True, f"The files of {title} are gone, and this is the same system made again.")
    rows = history(store, plan.name)
    try:
        with _opened(store, plan, new, rows) as ours, _opened(store, plan, held, rows) as theirs:
            if problem := _mismatch(plan, ours, theirs, title):
                return Verdict(False, problem)
            if (limit := plan.spec.exporting.max_size) and bytes_in(theirs.folder) > limit:
                return Verdict(True, f"It fits in export.max_size, which {title} doesn't.")
            served = new.tags.get(Tag.OPERATING_POINT) == held.tags.get(Tag.OPERATING_POINT)
            is_asked_for = Tag.OPERATING_POINT in new.tags and not served and theirs.rows is ours.rows
            if is_asked_for and theirs.system.name in ruled_out and ours.system.name not in ruled_out:
                return Verdict(
                    True, f"It keeps the operating point's promise, which {title} can't on these rows."
                )
            found = _compared(plan, ours, theirs, served, title)
            if not (found.promotes or found.is_worse) and _fails_must_pass(plan, theirs):
                reason = f"It gets the posts that must pass right, which {title} doesn't."
                found = found._replace(promotes=True, reason=reason)
    except UNREADABLE as error:
        raise StudyError(f"Version {new.version} could not be compared with {title}. {error}") from None
    note = "" if served else " Their operating points differ, so both gave their likeliest labels."
    return found._replace(reason=found.reason + note)


@contextmanager
def _opened(
    store: MlflowStore, plan: Plan, version: ModelVersion, rows: Sequence[TaskData]
) -> Iterator[ComparedModel]:
    place = registry.folder_of(store, version) or f"{REGISTRY}{version.name}/{version.version}"
    if registry.is_lost(store, version):
        raise StudyError(f"Its files are gone from {place}.")
    with model_folder(str(place), store.uri) as folder:
        yield ComparedModel(folder / ENSEMBLE, rows, plan.spec.launcher.device)


def _scores(version: ModelVersion) -> dict[str, str]:
    """Return the version's tags for its system's name, its dev scores and its number of dev rows."""
    return {tag: value for tag, value in version.tags.items() if tag.startswith(("system", "dev_"))}


def _mismatch(plan: Plan, new: ComparedModel, held: ComparedModel, holder: str) -> str | None:
    """Say what the holder's callers would lose by the new version, which no score makes up for."""
    ours, theirs, point = new.manifest, held.manifest, plan.spec.operating_point
    if ours.text_columns != theirs.text_columns:
        return (
            f"It reads {join_quoted(ours.text_columns)}, "
            f"but {holder} reads {join_quoted(theirs.text_columns)}."
        )
    if ours.target.multilabel != theirs.target.multilabel:
        return f"Of it and {holder}, one gives a post several labels and the other gives it one."
    if lost := [label for label in theirs.labels if label not in ours.labels]:
        return f"It never answers {join_quoted(lost)}, which {holder} does. Is this table for the same task?"
    review, earlier = new.system.decision.review, held.system.decision.review
    if review and earlier and review.below == EVERY_POST > earlier.below:
        return f"Dev can't promise its error, so it sends every post to review, which {holder} doesn't."
    label = held.system.decision.label
    if (
        point
        and new.system.decision.label is None
        and label is not None
        and theirs.labels[label] == point.label
    ):
        return f"Dev can't promise its operating point, and {holder} has a threshold for that label."
    return None


def _compared(plan: Plan, new: ComparedModel, held: ComparedModel, served: bool, holder: str) -> Verdict:
    data, metric = plan.data, plan.task.metric
    ours = new.stored_answers(data, served)
    if held.rows is new.rows and ours.equals(held.stored_answers(data, served)):
        return Verdict(True, f"It has the dev rows of {holder}, and gives them the same labels.")
    today = compare_models(data, ours, held.answers(data, served), metric, holder)
    if not today.promotes or not _is_replaced(held, data):
        return today
    # A model of another task also beats the holder on its own table.
    replaced = f"{today.reason}\nThe table has lost most of the posts that {holder} was judged on."
    if not (earlier := held.rows):
        return Verdict(False, f"{replaced} The store lacks them too, so this may be another task.")
    then = compare_models(
        earlier,
        new.answers(earlier, served),
        held.stored_answers(earlier, served),
        metric,
        holder,
        "earlier row",
    )
    return Verdict(not then.is_worse, f"{replaced} {then.reason}", scores=today.scores)


def _fails_must_pass(plan: Plan, model: ComparedModel) -> bool:
    found = check_must_pass(model.folder, plan.data, model.device)
    return bool(found and found["failed"])


def _is_replaced(held: ComparedModel, data: TaskData) -> bool:
    posts = hashes(text for split in data.splits for text in data.texts(split))
    return bool(held.seen and np.isin(held.seen.dev, posts).mean() < 0.5)

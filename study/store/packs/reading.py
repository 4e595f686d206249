"""Recording packed members and searches in a store, as finished runs that kept no weights."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from optuna import Study

from study.data.task import TaskData
from study.plan.job import Job
from study.plan.plan import Plan
from study.search.outcome import SearchOutcome
from study.search.trials import ended_by_slot, fail_unfinished, has_ended, quiet_optuna, replay, trial_request
from study.store.attempts import Submission, start_attempt
from study.store.bag_scores import log_bag_scores
from study.store.contract import Store
from study.store.format import FORMAT, Artifact, Tag
from study.store.packs.file import Packed, Summary
from study.store.packs.matching import Match
from study.store.packs.searches import PackedSearch, PackedTrial
from study.store.records import find_members
from study.store.searches import StoredSearch
from study.store.tasks import record_task
from study.store.tuning import with_search_outcomes


def unpack_task(store: Store, matched: Match) -> tuple[int, dict[str, int]]:
    """Record the task's rows and what the store lacks. Return how many members, and each search's trials."""
    plan = matched.plan
    plan = replace(plan, inputs=record_task(store, plan.spec, plan.name, plan.inputs))
    unpacking = _Unpacking(store, plan)
    with quiet_optuna():
        trials = {family: unpacking.search(family, file) for family, file in matched.searches.items()}
    members = unpacking.members(matched.members)
    log_bag_scores(store, plan)
    return members, trials


class _Unpacking:
    def __init__(self, store: Store, plan: Plan) -> None:
        self.store, self.plan = store, plan
        self.command = uuid.uuid4().hex  # it has no run, so the next command settles whatever a kill leaves

    def members(self, members: list[tuple[Job, Packed]]) -> int:
        files = {job.key: file for job, file in members}
        with self._missing_jobs([job for job, _ in members]) as jobs:
            for job in jobs:
                with self._run(job, files[job.key].header, files[job.key].path) as run_id:
                    _write_answers(self.store, run_id, job, files[job.key], self.plan.data)
                    _log_curves(self.store, run_id, files[job.key])
        return len(jobs)

    def search(self, family: str, file: PackedSearch) -> int:
        """Record a search's new trials, and count them. The outcome is last, so a kill can be resumed."""
        if family in with_search_outcomes(self.store, self.plan).outcomes:
            return 0
        search, contents = StoredSearch(self.store, self.plan, family), file.contents
        fail_unfinished(study := search.open(self.command))
        known, before = {trial.user_attrs.get("slot") for trial in study.trials}, ended_by_slot(study.trials)
        for packed in contents.trials:
            if packed.slot not in (before if has_ended(packed.frozen()) else known):
                self._record_trial(search, study, packed, file)
        self._record_scores(search.jobs(search.trials()), file)
        if outcome := file.outcome_for(self.plan.search):
            search.conclude(_renumber(outcome, contents.trials, study))
        return len(ended_by_slot(study.trials)) - len(before)

    def _record_trial(
        self, search: StoredSearch, study: Study, packed: PackedTrial, file: PackedSearch
    ) -> None:
        number = len(study.trials)
        jobs = [search.job(trial_request(number, packed.settings, seed)) for seed in packed.means]
        self._record_scores(jobs, file)
        scores = list(map(search.score, find_members(self.store, jobs).values()))
        trial = replay(study, packed.frozen(), scores)
        if has_ended(trial):
            search.record(trial)

    def _record_scores(self, jobs: list[Job], file: PackedSearch) -> None:
        """Record a search's members with their scores alone, which are all that a search reads."""
        known = file.contents.members
        with self._missing_jobs([job for job in jobs if job.key in known]) as lacking:
            for job in lacking:
                with self._run(job, known[job.key], file.path):
                    pass

    @contextmanager
    def _missing_jobs(self, jobs: list[Job]) -> Iterator[list[Job]]:
        for job in jobs:  # outside the lock, which `folder` must take second
            self.store.folder(job.task, *job.place)
        with self.store.lock:
            found = find_members(self.store, jobs, whole=False)
            yield [job for job in jobs if job.key not in found]

    @contextmanager
    def _run(self, job: Job, summary: Summary, path: Path) -> Iterator[str]:
        store, changes = self.store, {"keeps": frozenset(), "inputs": self.plan.inputs.location}
        parent = store.folder(job.task, *job.place)
        submission = Submission(job.model_copy(update=changes), parent, self.command)
        with store.running(start_attempt(store, submission)) as run_id:
            store.set_tags(run_id, {Tag.UNPACKED: path.name})
            metrics = summary.scores | summary.steps
            store.log_metrics(run_id, [(name, value, 0) for name, value in metrics.items()])
            yield run_id


def _log_curves(store: Store, run_id: str, file: Packed) -> None:
    curves = file.header.curves.items()
    store.log_metrics(
        run_id, [(name, value, step) for name, curve in curves for step, value in curve.items()]
    )


def _write_answers(store: Store, run_id: str, job: Job, file: Packed, data: TaskData) -> None:
    splits = job.part_of(data).splits
    ids = {f"{split}_ids": np.array(splits[split]["id"], str) for split in splits if split in file.arrays}
    arrays = file.arrays | ids | {"format": np.array(FORMAT), "labels": np.array(data.labels)}
    with store.files.writing(run_id) as folder:
        np.savez_compressed(folder / Artifact.PREDICTIONS, allow_pickle=False, **arrays)


def _renumber(outcome: SearchOutcome, theirs: list[PackedTrial], study: Study) -> SearchOutcome:
    """Give an outcome this store's trial numbers. Interrupted trials take up numbers, so stores differ."""
    ours = ended_by_slot(study.trials)
    numbers = {trial.number: ours[trial.slot].number for trial in theirs if trial.slot in ours}
    trials = [trial.model_copy(update={"number": numbers[trial.number]}) for trial in outcome.trials]
    changes = {"study_name": study.study_name, "trials": trials, "best": numbers[outcome.best]}
    return outcome.model_copy(update=changes)

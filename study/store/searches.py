"""A search's place in a store: its Optuna study, the runs of its trials, and its outcome."""

from collections.abc import Sequence

import optuna
from optuna.trial import FrozenTrial

from study.plan.job import Job
from study.plan.plan import Plan, seeds_for
from study.search.outcome import SearchOutcome
from study.search.trials import (
    PRUNER,
    MemberRequest,
    SeedScore,
    confirmation_requests,
    ended_by_slot,
    trial_request,
)
from study.store.contract import Run, Store
from study.store.format import Tag
from study.store.tuning import outcome_path


class StoredSearch:
    """One family's search on one task, as the store holds it."""

    def __init__(self, store: Store, plan: Plan, family: str) -> None:
        self.store, self.plan, self.family = store, plan, family
        # Other data, settings or another space make another study, so their trials never mix.
        self.key = plan.search_key(family)
        self.place = f"search {family} {self.key[:6]}"
        self.name = f"{plan.spec.name}/{plan.name}/{family}/{self.key[:6]}"

    @property
    def run_id(self) -> str:
        return self.store.folder(self.plan.name, self.place)

    def trials(self) -> list[FrozenTrial]:
        """Return the trials so far. Another study may have run them, if it asked for the same search."""
        names = [run.data.tags[Tag.OPTUNA_STUDY] for run in self.store.find({Tag.SEARCH_KEY: self.key})]
        if not names:
            return []
        known = optuna.get_all_study_names(storage := self.store.trial_storage())
        studies = (optuna.load_study(study_name=name, storage=storage) for name in names if name in known)
        trials = max((study.trials for study in studies), key=len, default=[])
        return [trial for trial in trials if trial.params and "slot" in trial.user_attrs]

    def open(self, command: str) -> optuna.Study:
        storage, run_id = self.store.trial_storage(), self.run_id
        study = optuna.create_study(
            storage=storage, study_name=self.name, direction="maximize", pruner=PRUNER, load_if_exists=True
        )
        self._page = self.store.search_link(storage.get_study_id_from_name(self.name))
        tags = {
            Tag.ROLE: "search",
            Tag.SEARCH_KEY: self.key,
            Tag.SEARCHED_BY: command,
            Tag.OPTUNA_STUDY: self.name,
            Tag.NOTE: f"[Open this search in the Optuna dashboard]({self._page})",
        }
        with self.store.lock:
            self.store.set_tags(run_id, tags)
        study.set_metric_names([f"dev {self.plan.task.metric}"])
        study.set_user_attr("seed", self.plan.spec.seed)
        study.set_user_attr("mlflow_run", self.store.link(self.store.get(run_id)))
        return study

    def job(self, request: MemberRequest) -> Job:
        return self.plan.job(
            self.family,
            request.seed,
            family=self.plan.task.families[self.family].changed(request.settings),
            seeds=seeds_for(self.plan.spec.seed, request.purpose, request.seed),
            place=(self.place, request.group),
            title=request.title,
            tags={"search": self.key},
            keeps=(),
        )

    def jobs(self, trials: Sequence[FrozenTrial]) -> list[Job]:
        """Return every job that these trials may have asked for. An interrupted one's are its next try's."""
        seeds = self.plan.search.seeds
        requests = [trial_request(each.number, each.params, seed) for each in trials for seed in range(seeds)]
        for slot, trial in ended_by_slot(trials).items():
            requests += confirmation_requests({"best" if slot else "spec": trial.params}, seeds)
        return list({job.key: job for job in map(self.job, requests)}.values())

    def score(self, run: Run) -> SeedScore:
        return SeedScore(
            run.data.metrics[f"dev_{self.plan.task.metric}"], run.info.run_id, self.store.link(run)
        )

    def record(self, trial: FrozenTrial) -> None:
        """Log a trial that has ended on its run. `open` must have been called."""
        run_id = self.store.folder(self.plan.name, self.place, f"trial {trial.number}")
        page = f"{self._page}/trials?numbers={trial.number}"
        members = ", ".join(trial.user_attrs.get("mlflow_runs", [])) or "none"
        tags = {
            Tag.OPTUNA_STUDY: self.name,
            Tag.OPTUNA_TRIAL: trial.number,
            Tag.OPTUNA_STATE: trial.state.name,
            Tag.NOTE: f"[Open this trial in the Optuna dashboard]({page}). Its members' runs: {members}.",
        }
        self.store.set_tags(run_id, tags)
        self.store.log_params(run_id, trial.params)
        if trial.value is not None:
            self.store.log_metrics(run_id, [(f"mean_dev_{self.plan.task.metric}", trial.value, 0)])

    def conclude(self, outcome: SearchOutcome) -> None:
        path = outcome_path(self.plan.search)
        self.store.files.write_text(self.run_id, path, outcome.model_dump_json(indent=2))

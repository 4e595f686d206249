"""A search in the store: its trials' runs, their links to Optuna, and its outcome."""

from collections.abc import Sequence

import optuna
from optuna.trial import FrozenTrial

from study.core.terminal import Bar
from study.engine.scheduler import Scheduler, Trained
from study.plan.plan import Plan, seeds_for
from study.search.space import search_space
from study.search.trials import PRUNER, Request, SearchError, SeedScore, run_search
from study.store.format import Tag
from study.store.tuning import outcome_path


class LoggedSearch:
    """One family's search on one task. It is the search's `Objective`, with members that are logged runs."""

    def __init__(self, scheduler: Scheduler, plan: Plan, family: str, bar: Bar, deadline: float) -> None:
        self.store, self.scheduler, self.bar, self.deadline = scheduler.store, scheduler, bar, deadline
        self.plan, self.family, self.trained = plan, family, Trained()
        # Other data, settings or another space make another study, so their trials never mix.
        self.key = plan.search_key(family)
        self.place = f"search {family} {self.key[:6]}"
        self.name = f"{plan.spec.name}/{plan.name}/{family}/{self.key[:6]}"

    def run(self) -> Trained:
        """If another command is at this search, wait for it. Going through a finished one trains nothing."""
        search, family = self.plan.search, self.plan.task.families[self.family]
        space = search_space(search, family, self.plan.profiles[self.family])
        run_id = self.store.folder(self.plan.name, self.place)
        with self.scheduler.driver.holding(self.key):
            study = self._open_study(run_id)
            try:
                outcome = run_search(
                    study, search, space, {name: family.recipe()[name] for name in space}, self
                )
            except SearchError as error:
                return self.trained + Trained(broken_searches=() if self.trained.late else (str(error),))
            self.store.files.write_text(run_id, outcome_path(search), outcome.model_dump_json(indent=2))
        return self.trained

    def _open_study(self, run_id: str) -> optuna.Study:
        storage = self.store.trial_storage()
        study = optuna.create_study(
            storage=storage, study_name=self.name, direction="maximize", pruner=PRUNER, load_if_exists=True
        )
        self.page = self.store.search_link(storage.get_study_id_from_name(self.name))
        tags = {
            Tag.ROLE: "search",
            Tag.SEARCH_KEY: self.key,
            Tag.SEARCHED_BY: self.scheduler.driver.run_id,
            Tag.OPTUNA_STUDY: self.name,
            Tag.NOTE: f"[Open this search in the Optuna dashboard]({self.page})",
        }
        with self.store.lock:
            self.store.set_tags(run_id, tags)
        study.set_metric_names([f"dev {self.plan.task.metric}"])
        study.set_user_attr("seed", self.plan.spec.seed)
        study.set_user_attr("mlflow_run", self.store.link(self.store.get(run_id)))
        return study

    def score(self, requests: Sequence[Request]) -> list[SeedScore | None]:
        jobs = [
            self.plan.job(
                self.family,
                request.seed,
                family=self.plan.task.families[self.family].changed(request.settings),
                seeds=seeds_for(self.plan.spec.seed, request.purpose, request.seed),
                place=(self.place, request.group),
                title=request.title,
                tags={"search": self.key},
                keeps=(),
            )
            for request in requests
        ]
        self.trained += (trained := self.scheduler.train(jobs, self.bar, self.deadline))
        if trained.late or not all(
            cause.startswith(FloatingPointError.__name__) for cause in trained.failed.values()
        ):
            # A full disk is no verdict on a trial's settings, as a loss that diverges is.
            raise SearchError(f"The search {self.name} is unfinished, and will go on with the same command.")
        metric = f"dev_{self.plan.task.metric}"
        return [
            SeedScore(run.data.metrics[metric], run.info.run_id, self.store.link(run)) if run else None
            for run in (trained.finished.get(job.key) for job in jobs)
        ]

    def record(self, trial: FrozenTrial) -> None:
        run_id = self.store.folder(self.plan.name, self.place, f"trial {trial.number}")
        page = f"{self.page}/trials?numbers={trial.number}"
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
        if trial.state == optuna.trial.TrialState.PRUNED:
            self.bar.drop(self.plan.search.seeds - len(trial.intermediate_values))

"""A search in the store: its trials' runs, their links to Optuna, and its outcome."""

from collections.abc import Sequence

import optuna
from optuna.trial import FrozenTrial

from study.plan import Plan, seeds_for
from study.search.space import search_space
from study.search.trials import PRUNER, Request, Scored, run_search
from study.terminal import Bar
from study.tracking.crew import Crew
from study.tracking.plans import outcome_path
from study.tracking.store import HOST, Store, port

NOTE = "mlflow.note.content"


def open_storage(store: Store) -> optuna.storages.RDBStorage:
    with store.lock:  # as with MLflow, only one process may create the schema
        return optuna.storages.RDBStorage(store.optuna_url)


class LoggedSearch:
    """One family's search on one task. It is the search's `Bench`, with members that are logged runs."""

    def __init__(self, crew: Crew, plan: Plan, family: str, bar: Bar) -> None:
        self.store, self.crew, self.plan, self.family, self.bar = crew.store, crew, plan, family, bar
        # Other data, settings or another space make another study, so their trials never mix.
        self.key = plan.search_key(family)
        self.place = f"search {family} {self.key[:6]}"
        self.storage = open_storage(self.store)
        name = f"{plan.spec.name}/{plan.name}/{family}/{self.key[:6]}"
        self.study = optuna.create_study(
            storage=self.storage, study_name=name, direction="maximize", pruner=PRUNER, load_if_exists=True
        )
        study_id = self.storage.get_study_id_from_name(name)
        self.page = f"http://{HOST}:{port('OPTUNA')}/dashboard/studies/{study_id}"

    def run(self) -> None:
        search, family = self.plan.search, self.plan.task.families[self.family]
        run_id = self.store.folder(self.plan.name, self.place)
        self.store.client.set_tag(run_id, NOTE, f"[Open this search in the Optuna dashboard]({self.page})")
        self.study.set_metric_names([f"dev {self.plan.task.metric}"])
        self.study.set_user_attr("seed", self.plan.spec.seed)
        self.study.set_user_attr("mlflow_run", self.store.link(self.store.client.get_run(run_id)))
        space = search_space(search, family, self.plan.surveys[self.family])
        outcome = run_search(self.study, search, space, {name: family.recipe()[name] for name in space}, self)
        self.store.client.log_text(run_id, outcome.model_dump_json(indent=2), outcome_path(search))
        self.store.set_tags(
            run_id, {"study.search_key": self.key, f"study.outcome.{search.trials}": "logged"}
        )

    def score(self, requests: Sequence[Request]) -> list[Scored | None]:
        jobs = [
            self.plan.job(
                self.family,
                request.seed,
                family=self.plan.task.families[self.family].changed(request.settings),
                seeds=seeds_for(self.plan.spec.seed, request.purpose, request.seed),
                place=(self.place, request.group),
                title=request.title,
                keeps=(),
            )
            for request in requests
        ]
        runs = self.crew.train(jobs, self.bar)
        metric = f"dev_{self.plan.task.metric}"
        return [
            Scored(run.data.metrics[metric], run.info.run_id, self.store.link(run)) if run else None
            for run in (runs.get(job.key) for job in jobs)
        ]

    def record(self, trial: FrozenTrial) -> None:
        run_id = self.store.folder(self.plan.name, self.place, f"trial {trial.number}")
        members = ", ".join(trial.user_attrs.get("mlflow_runs", [])) or "none"
        tags = {
            "optuna.study": self.study.study_name,
            "optuna.trial": trial.number,
            "optuna.state": trial.state.name,
            NOTE: f"[Open this trial in the Optuna dashboard]({self.page}/trials?numbers={trial.number}). "
            f"Its members' runs: {members}.",
        }
        self.store.set_tags(run_id, tags)
        self.store.log_params(run_id, trial.params)
        if trial.value is not None:
            self.store.log_metrics(run_id, [(f"mean_dev_{self.plan.task.metric}", trial.value, 0)])
        if trial.state == optuna.trial.TrialState.PRUNED:
            self.bar.drop(self.plan.search.seeds - len(trial.intermediate_values))

"""Running a search, with members that are logged runs."""

from collections.abc import Sequence

from optuna.trial import FrozenTrial, TrialState

from study.core.terminal import Bar
from study.engine.scheduler import Scheduler, Trained
from study.plan.plan import Plan
from study.search.space import search_space
from study.search.trials import MemberRequest, SearchError, SeedScore, run_search
from study.store.searches import StoredSearch


class LoggedSearch:
    """One family's search on one task. It is the search's `Objective`."""

    def __init__(self, scheduler: Scheduler, plan: Plan, family: str, bar: Bar, deadline: float) -> None:
        self.scheduler, self.bar, self.deadline = scheduler, bar, deadline
        self.plan, self.family, self.trained = plan, family, Trained()
        self.stored = StoredSearch(scheduler.store, plan, family)

    def run(self) -> Trained:
        """Run the search, after any other command that is at it. Replaying a finished one trains nothing."""
        search, family = self.plan.search, self.plan.task.families[self.family]
        space = search_space(search, family, self.plan.profiles[self.family])
        with self.scheduler.driver.holding(self.stored.key):
            study = self.stored.open(self.scheduler.driver.run_id)
            try:
                outcome = run_search(
                    study, search, space, {name: family.recipe()[name] for name in space}, self
                )
            except SearchError as error:
                return self.trained + Trained(broken_searches=() if self.trained.late else (str(error),))
            self.stored.conclude(outcome)
        return self.trained

    def score(self, requests: Sequence[MemberRequest]) -> list[SeedScore | None]:
        jobs = list(map(self.stored.job, requests))
        self.trained += (trained := self.scheduler.train(jobs, self.bar, self.deadline))
        if trained.late or not all(
            cause.startswith(FloatingPointError.__name__) for cause in trained.failed.values()
        ):
            # A full disk is no verdict on a trial's settings, as a loss that diverges is.
            raise SearchError(
                f"The search {self.stored.name} is unfinished, and will go on with the same command."
            )
        return [self.stored.score(run) if (run := trained.finished.get(job.key)) else None for job in jobs]

    def record(self, trial: FrozenTrial) -> None:
        self.stored.record(trial)
        if trial.state == TrialState.PRUNED:
            self.bar.drop(self.plan.search.seeds - len(trial.intermediate_values))

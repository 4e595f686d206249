"""A task's plan, from the spec and the store alone."""

from dataclasses import replace

from study.plan.plan import Plan
from study.search.outcome import SearchOutcome
from study.search.settings import Search
from study.spec import Spec
from study.store.contract import Store
from study.store.format import Artifact, Tag
from study.store.tasks import stored_inputs


def load_plans(store: Store, spec: Spec) -> list[Plan]:
    return [
        with_search_outcomes(store, Plan(spec, name, stored_inputs(store, spec, name))) for name in spec.tasks
    ]


def with_search_outcomes(store: Store, plan: Plan) -> Plan:
    """Return the plan with the settings that its finished searches chose."""
    outcomes = {family: _outcome(store, plan, family) for family in plan.searched}
    return replace(plan, outcomes={family: outcome for family, outcome in outcomes.items() if outcome})


def outcome_path(search: Search) -> str:
    return Artifact.OUTCOME.format(trials=search.trials)


def _outcome(store: Store, plan: Plan, family: str) -> SearchOutcome | None:
    path = outcome_path(plan.search)
    for run in store.find({Tag.SEARCH_KEY: plan.search_key(family)}):
        if store.files.holds(run, path) and store.files.is_intact(run, path):
            return SearchOutcome.stored(store.files.read_json(run, path))
    return None

"""A task's plan, from the spec and the store alone."""

from dataclasses import replace

from study.analysis.evidence import SearchOutcome
from study.inputs import Inputs
from study.plan import Plan
from study.search.settings import Search
from study.spec import Spec
from study.tracking.store import Store
from study.tracking.tasks import stored_inputs


def load_plans(store: Store, spec: Spec) -> list[Plan]:
    """Each task's plan, with the settings that its finished searches chose."""
    return [_load_plan(store, spec, name, stored_inputs(store, spec, name)) for name in spec.tasks]


def _load_plan(store: Store, spec: Spec, name: str, inputs: Inputs) -> Plan:
    plan = Plan(spec, name, inputs.data, inputs.surveys, inputs.unlabelled)
    outcomes = {family: _outcome(store, plan, family) for family in plan.searched}
    return replace(plan, outcomes={family: outcome for family, outcome in outcomes.items() if outcome})


def outcome_path(search: Search) -> str:
    """A larger budget extends the same study, and may end differently."""
    return f"outcome-of-{search.trials}-trials.json"


def _outcome(store: Store, plan: Plan, family: str) -> SearchOutcome | None:
    for run in store.find(search_key=plan.search_key(family)):
        if f"study.outcome.{plan.search.trials}" in run.data.tags:
            return SearchOutcome.model_validate(store.read_json(run, outcome_path(plan.search)))
    return None

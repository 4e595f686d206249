import json
from wsgiref.util import setup_testing_defaults

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState
from optuna_dashboard import wsgi

from study.core.errors import StudyError
from study.members.kinds import parse_family
from study.members.rows import Profile
from study.search.outcome import SearchOutcome
from study.search.settings import Search
from study.search.space import search_space
from study.search.trials import PRUNER, SeedScore, run_search

SPACE, OWN = {"x": FloatDistribution(0, 1)}, {"x": 0.1}


class Objective:
    """Scores peak at x = 0.7, on the search's seeds and, unless `fresh` says otherwise, on new ones."""

    def __init__(self, fresh=None, interrupt_at=None, fails=lambda x: False):
        self.fresh, self.interrupt_at, self.fails, self.batches = fresh, interrupt_at, fails, []

    def score(self, requests):
        if len(self.batches) == self.interrupt_at:
            raise KeyboardInterrupt
        self.batches.append(requests)
        return [self._score(request, request.settings["x"]) for request in requests]

    def _score(self, request, x):
        value = self.fresh(x) if self.fresh and request.purpose == "confirmation" else 1 - abs(x - 0.7)
        return None if self.fails(x) else SeedScore(value + request.seed / 100, "run", "http://127.0.0.1/run")

    def record(self, trial):
        assert trial.state.is_finished()


def new_study():
    study = optuna.create_study(direction="maximize", pruner=PRUNER, study_name="s")
    study.set_user_attr("seed", 0)
    return study


def search(objective, study=None, trials=8):
    return run_search(study or new_study(), Search(family="f", trials=trials, seeds=2), SPACE, OWN, objective)


def test_the_specs_settings_go_first_and_a_confirmed_winner_replaces_them():
    objective, study = Objective(), new_study()
    outcome = search(objective, study)
    assert (outcome.trials[0].settings, outcome.trials[0].scores) == (OWN, pytest.approx([0.4, 0.41]))
    assert study.trials[0].value == pytest.approx(0.405)
    assert outcome.settings == study.best_params != OWN
    assert {request.purpose for request in objective.batches[-1]} == {"confirmation"}
    assert outcome.importances == {}  # eight trials are too few


def test_a_winner_that_loses_on_fresh_seeds_is_dropped():
    outcome = search(Objective(fresh=lambda x: -x))
    assert outcome.best != 0
    assert outcome.settings == OWN


def test_a_poor_trial_is_pruned_after_its_first_seed():
    trials = search(Objective(), trials=12).trials
    assert {(trial.pruned, len(trial.scores)) for trial in trials} == {(True, 1), (False, 2)}


def summary(outcome):
    return [(trial.settings, trial.scores, trial.pruned) for trial in outcome.trials], outcome.settings


@pytest.mark.parametrize("batch", range(9))
def test_an_interrupted_search_ends_as_an_undisturbed_one(batch):
    study = new_study()
    with pytest.raises(KeyboardInterrupt):
        search(Objective(interrupt_at=batch), study)
    assert not study.get_trials(states=[TrialState.RUNNING])
    assert summary(search(Objective(), study)) == summary(search(Objective()))


def test_a_larger_budget_extends_the_study():
    study = new_study()
    search(Objective(), study, trials=4)
    assert summary(search(Objective(), study)) == summary(search(Objective()))
    assert len(study.trials) == 8


def test_a_failed_member_costs_only_its_trial():
    outcome = search(Objective(fails=lambda x: x > 0.5))
    assert 0 < len(outcome.trials) < 8
    assert outcome.settings["x"] <= 0.5
    with pytest.raises(StudyError, match="Every trial"):
        search(Objective(fails=lambda x: True))


def space(extra=None, **settings):
    family = parse_family({"kind": "transformer", "encoder": "e"} | settings)
    profile = Profile(lengths=np.arange(1, 202), longest=150)
    return search_space(Search(family="f", space=extra or {}), family, profile)


def test_the_default_space_follows_the_token_counts_and_holds_the_specs_own_values():
    assert space() == {
        "max_length": IntDistribution(101, 150, log=True),
        "holdout": FloatDistribution(0.05, 0.25),
        "patience": IntDistribution(1, 4),
    }
    assert (space(max_length=20)["max_length"].low, space(patience=6)["patience"].high) == (20, 6)


def test_a_spec_adds_and_drops_dimensions():
    extra = {
        "holdout": None,
        "batch_size": [16, 32],
        "learning_rate": {"low": 1e-5, "high": 1e-4, "log": True},
    }
    found = space(extra)
    assert list(found) == ["max_length", "patience", "batch_size", "learning_rate"]
    assert found["batch_size"] == CategoricalDistribution([16, 32, 48])
    assert found["learning_rate"] == FloatDistribution(1e-5, 1e-4, log=True)


@pytest.mark.parametrize("trials", [10, 11, 25])
def test_importances_are_the_dashboards_or_else_none(trials):
    study, space = new_study(), SPACE | {"y": FloatDistribution(0, 1)}
    settings = Search(family="f", trials=trials, seeds=1)
    outcome = run_search(study, settings, space, OWN | {"y": 0.5}, Objective())
    request = {"PATH_INFO": f"/api/studies/{study._study_id}/param_importances"}
    setup_testing_defaults(request)
    [shown] = json.loads(b"".join(wsgi(study._storage)(request, lambda *_: None)))["param_importances"]
    expected = {each["name"]: each["importance"] for each in shown} if trials > 10 else {}
    assert len(shown) == 2
    assert outcome.importances == pytest.approx(expected)


def test_an_earlier_outcome_loses_importances_that_rest_on_few_trials():
    fields = search(Objective(), trials=4).model_dump() | {"importances": {"x": 1.0}}
    assert SearchOutcome.stored(fields).importances == {}

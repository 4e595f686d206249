"""One Optuna study: trials in fixed waves, pruned between seeds, and a winner confirmed on fresh seeds."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any, NamedTuple, Protocol

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState
from optuna_dashboard import save_note

from study.core.errors import StudyError
from study.core.hashing import seed_from
from study.search.outcome import FEWEST_FOR_IMPORTANCES, SearchOutcome, Trial
from study.search.settings import Search

RANDOM_TRIALS = 4  # before the sampler starts to model the scores
PRUNER = optuna.pruners.MedianPruner(n_startup_trials=2)


class SearchError(StudyError):
    """A failure of one search, after which the rest of the study can go on."""


class MemberRequest(NamedTuple):
    group: str  # "trial 3" or "confirmation"
    title: str
    settings: dict[str, Any]
    purpose: str  # whose seeds: "search" or "confirmation"
    seed: int


def trial_request(number: int, settings: dict[str, Any], seed: int) -> MemberRequest:
    return MemberRequest(f"trial {number}", f"trial {number} seed {seed}", settings, "search", seed)


def confirmation_requests(rivals: dict[str, dict[str, Any]], seeds: int) -> list[MemberRequest]:
    return [
        MemberRequest("confirmation", f"confirm {name} seed {seed}", settings, "confirmation", seed)
        for name, settings in rivals.items()
        for seed in range(seeds)
    ]


class SeedScore(NamedTuple):
    score: float  # on dev
    run_id: str
    link: str


class Objective(Protocol):
    def score(self, requests: Sequence[MemberRequest]) -> list[SeedScore | None]:
        """Train the requested members side by side. One that its settings wreck has no score."""

    def record(self, trial: FrozenTrial) -> None:
        """Note a trial that has ended."""


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Silence Optuna's log of every trial and its warnings of experimental features, in all threads."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(level)


def run_search(
    study: optuna.Study,
    search: Search,
    space: dict[str, BaseDistribution],
    initial: dict[str, Any],
    objective: Objective,
) -> SearchOutcome:
    """Fill the study's free slots, each of which is one trial of the budget, and settle on settings."""
    fail_unfinished(study)
    for first in range(0, search.trials, search.wave):
        taken = ended_by_slot(study.trials)
        slots = [slot for slot in range(first, min(first + search.wave, search.trials)) if slot not in taken]
        trials = [_ask(study, slot, space, initial) for slot in slots]
        try:
            _run_wave(study, trials, search.seeds, objective)
        finally:
            for trial in trials:
                study.tell(trial, state=TrialState.FAIL, skip_if_finished=True)
    done = [trial for slot, trial in sorted(ended_by_slot(study.trials).items()) if slot < search.trials]
    return _conclude(study, done, search.seeds, objective)


def fail_unfinished(study: optuna.Study) -> None:
    """Fail the trials that a killed command left. Their slots are tried again with the same settings."""
    for _ in study.get_trials(states=[TrialState.WAITING]):
        study.ask()
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)


def has_ended(trial: FrozenTrial) -> bool:
    """Return whether the trial has used up its slot. An interrupted one has not."""
    return trial.state in (TrialState.COMPLETE, TrialState.PRUNED) or "member_failed" in trial.user_attrs


def ended_by_slot(trials: Sequence[FrozenTrial]) -> dict[int, FrozenTrial]:
    return {trial.user_attrs["slot"]: trial for trial in trials if has_ended(trial)}


def replay(study: optuna.Study, past: FrozenTrial, results: list[SeedScore]) -> FrozenTrial:
    """Add another study's trial to this one, with links to its members' runs here."""
    study.enqueue_trial(past.params, {"slot": past.user_attrs["slot"]})
    trial = study.ask(past.distributions)
    if results:
        _annotate(trial, results)
    for name, value in past.user_attrs.items():
        trial.set_user_attr(name, value)
    for seed, mean in past.intermediate_values.items():
        trial.report(mean, seed)
    return study.tell(trial, past.value if past.state == TrialState.COMPLETE else None, past.state)


def _ask(
    study: optuna.Study, slot: int, space: dict[str, BaseDistribution], initial: dict[str, Any]
) -> optuna.Trial:
    interrupted = [trial for trial in study.trials if trial.user_attrs.get("slot") == slot]
    if interrupted or slot == 0:
        # Pruning that it has passed stays passed, though its wave's other trials may have ended since.
        passed = max((len(trial.user_attrs.get("dev_scores", [])) - 1 for trial in interrupted), default=0)
        study.enqueue_trial(interrupted[0].params if interrupted else initial, {"passed": passed})
    seed = seed_from(study.user_attrs["seed"], "sampler", slot)
    study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    trial = study.ask(space)
    trial.set_user_attr("slot", slot)
    return trial


def _run_wave(study: optuna.Study, trials: list[optuna.Trial], seeds: int, objective: Objective) -> None:
    results: dict[optuna.Trial, list[SeedScore]] = {trial: [] for trial in trials}

    def end(trial: optuna.Trial, state: TrialState) -> None:
        scores = [scored.score for scored in results.pop(trial)]
        objective.record(study.tell(trial, fmean(scores) if state == TrialState.COMPLETE else None, state))

    for seed in range(seeds):
        requests = [trial_request(trial.number, trial.params, seed) for trial in results]
        for trial, scored in zip(list(results), objective.score(requests), strict=True):
            if scored is None:
                trial.set_user_attr("member_failed", True)
                end(trial, TrialState.FAIL)
                continue
            results[trial].append(scored)
            _annotate(trial, results[trial])
            trial.report(fmean(scored.score for scored in results[trial]), seed)
            if trial.user_attrs.get("passed", 0) <= seed < seeds - 1 and trial.should_prune():
                end(trial, TrialState.PRUNED)
    for trial in list(results):
        end(trial, TrialState.COMPLETE)


def _annotate(trial: optuna.Trial, results: list[SeedScore]) -> None:
    trial.set_user_attr("dev_scores", [scored.score for scored in results])
    trial.set_user_attr("mlflow_runs", [scored.run_id for scored in results])
    lines = [f"- Seed {seed}: {s.score:.4f} on dev, [MLflow run]({s.link})" for seed, s in enumerate(results)]
    save_note(trial, "\n".join(lines))


def _conclude(
    study: optuna.Study, trials: list[FrozenTrial], seeds: int, objective: Objective
) -> SearchOutcome:
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    if not complete:
        raise SearchError(f"Every trial of {study.study_name} failed. Their runs hold the logs.")
    first, best = trials[0], max(complete, key=lambda trial: trial.values[0])
    rivals = {"spec": first.params, "best": best.params}
    confirmation = {} if best is first else _confirm(rivals, seeds, objective)
    wins = bool(confirmation) and fmean(confirmation["best"] or [0]) > fmean(confirmation["spec"] or [0])
    return SearchOutcome(
        study_name=study.study_name,
        trials=[
            Trial(
                number=trial.number,
                settings=trial.params,
                scores=trial.user_attrs["dev_scores"],
                pruned=trial.state == TrialState.PRUNED,
            )
            for trial in trials
            if trial.state != TrialState.FAIL
        ],
        best=best.number,
        confirmation=confirmation,
        settings=(best if wins else first).params,
        importances=_importances(complete),
    )


def _confirm(rivals: dict[str, dict[str, Any]], seeds: int, objective: Objective) -> dict[str, list[float]]:
    """Score the rivals on fresh seeds. The best of many trials is partly lucky, so it must win again."""
    results = objective.score(confirmation_requests(rivals, seeds))
    return {
        name: [scored.score for scored in results[i * seeds : (i + 1) * seeds] if scored]
        for i, name in enumerate(rivals)
    }


def _importances(complete: list[FrozenTrial]) -> dict[str, float]:
    """Compute importances as the Optuna dashboard does, so that the report's chart is the same as its."""
    if len(complete) < FEWEST_FOR_IMPORTANCES or len({trial.value for trial in complete}) < RANDOM_TRIALS:
        return {}
    study = optuna.create_study(direction="maximize")
    study.add_trials(complete)
    evaluator = optuna.importance.PedAnovaImportanceEvaluator()
    return optuna.importance.get_param_importances(study, evaluator=evaluator)

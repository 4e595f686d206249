"""A search's trials, set against the noise between seeds."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from study.analysis.results import SearchResults
from study.search.outcome import SearchOutcome


def search_summary(outcome: SearchOutcome) -> SearchResults:
    scores = [trial.scores for trial in outcome.trials if trial.scores]
    freedom = sum(len(seeds) - 1 for seeds in scores)
    within = sum(len(seeds) * np.var(seeds) for seeds in scores)
    finished = [trial.scores for trial in outcome.trials if trial.scores and not trial.pruned]
    seed_sd = float(np.sqrt(within / freedom)) if freedom else None
    stored = cast(SearchResults, outcome.model_dump(mode="json"))
    return {
        **stored,
        "trials": [{**trial, "mean": _mean(trial["scores"])} for trial in stored["trials"]],
        "confirmation_means": {side: _mean(seeds) for side, seeds in outcome.confirmation.items()},
        "kept_spec": outcome.kept_spec,
        "seed_sd": seed_sd,
        "trial_sd": float(np.std([np.mean(seeds) for seeds in finished], ddof=1)) if finished[1:] else None,
        # What `trial_sd` would be if the settings made no difference.
        "noise_sd": seed_sd / len(finished[0]) ** 0.5 if seed_sd is not None and finished else None,
    }


def _mean(scores: Sequence[float]) -> float | None:
    return float(np.mean(scores)) if scores else None

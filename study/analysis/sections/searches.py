"""A search's trials, set against the noise between seeds."""

import numpy as np

from study.analysis.stats.splits import Json
from study.search.outcome import SearchOutcome


def search_summary(outcome: SearchOutcome) -> Json:
    scores = [trial.scores for trial in outcome.trials if trial.scores]
    freedom = sum(len(seeds) - 1 for seeds in scores)
    within = sum(len(seeds) * np.var(seeds) for seeds in scores)
    finished = [trial.scores for trial in outcome.trials if trial.scores and not trial.pruned]
    seed_sd = float(np.sqrt(within / freedom)) if freedom else None
    return outcome.model_dump(mode="json") | {
        "trials": [trial.model_dump(mode="json") | {"mean": _mean(trial.scores)} for trial in outcome.trials],
        "confirmation_means": {side: _mean(seeds) for side, seeds in outcome.confirmation.items()},
        "kept_spec": outcome.kept_spec,
        "seed_sd": seed_sd,
        "trial_sd": float(np.std([np.mean(seeds) for seeds in finished], ddof=1)) if finished[1:] else None,
        # What `trial_sd` would be if the settings made no difference.
        "noise_sd": seed_sd / len(finished[0]) ** 0.5 if seed_sd is not None and finished else None,
    }


def _mean(scores: list[float]) -> float | None:
    return float(np.mean(scores)) if scores else None

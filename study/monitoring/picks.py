"""The posts that a saved model would learn most from."""

import numpy as np
import pandas as pd

from study.data.picks import PREDICTED, UNCERTAINTY, Picks
from study.data.tables.tasks import Predictions
from study.monitoring.sampling import pick
from study.serving.ensemble import Ensemble
from study.text.copies import are_repeats, fingerprints
from study.text.pairs import has_text


def worth_labelling(model: Ensemble, texts: list[str], count: int) -> tuple[pd.DataFrame, Picks]:
    """Return the picks' predictions, best first and indexed by position, and their fingerprints."""
    is_new = np.fromiter(map(has_text, texts), bool) & ~are_repeats(fingerprints(texts))
    if model.seen:
        is_new &= ~model.seen.has(texts, "train", "dev", "test")
    pool = [texts[at] for at in np.flatnonzero(is_new)]
    probabilities = model.probabilities(pool)[0]
    answers, margins = model.system.decide(probabilities)[0], model.system.decision.margins(probabilities)
    target = model.manifest.target
    picks = pick(pool, target.strata(answers), margins, count)
    columns = {
        PREDICTED: pd.array(target.named(answers[picks], model.manifest.labels), str),
        UNCERTAINTY: 1 - np.minimum(margins[picks], 1),
    }
    return pd.DataFrame(columns, np.flatnonzero(is_new)[picks]), Picks.of(pool, picks.tolist())


def predictions_for(model: Ensemble, texts: list[str]) -> Predictions:
    """Return the model's answers to the posts, for an annotator to confirm or correct."""
    probabilities = model.probabilities(texts)[0]
    answers = model.system.decide(probabilities)[0]
    return Predictions.of(texts, probabilities, answers, model.manifest.labels, model.manifest.target)

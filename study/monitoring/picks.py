"""The posts to label: those that a saved model would learn most from, or a sample to audit it by."""

import numpy as np
import pandas as pd

from study.core.hashing import seed_from
from study.core.metrics import Floats, Ints
from study.data.columns.audited import AUDITED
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
    picks = pick(pool, model.manifest.target.strata(answers), margins, count)
    found = _columns(model, answers[picks], margins[picks]).set_axis(np.flatnonzero(is_new)[picks])
    return found, Picks.of(pool, picks.tolist())


def audit_sample(model: Ensemble, texts: list[str], count: int) -> tuple[pd.DataFrame, Picks]:
    """Draw from the posts that the model answers without review. Copies stay, as each was an answer.

    The draw is seeded by the posts, so the same file gives the same sample.
    """
    prediction = model.infer(texts)
    automatic = np.flatnonzero(~prediction.review & np.fromiter(map(has_text, texts), bool))
    drawn = np.random.default_rng(seed_from(texts)).permutation(automatic)[:count]
    margins = model.system.decision.margins(prediction.probabilities[drawn])
    found = _columns(model, prediction.answers[drawn], margins).assign(**{AUDITED: len(automatic)})
    return found.set_axis(drawn), Picks.of(texts, drawn.tolist())


def _columns(model: Ensemble, answers: Ints, margins: Floats) -> pd.DataFrame:
    labels = model.manifest.target.named(answers, model.manifest.labels)
    return pd.DataFrame({PREDICTED: pd.array(labels, str), UNCERTAINTY: 1 - np.minimum(margins, 1)})


def predictions_for(model: Ensemble, texts: list[str]) -> Predictions:
    """Return the model's answers to the posts, for an annotator to confirm or correct."""
    probabilities = model.probabilities(texts)[0]
    answers = model.system.decide(probabilities)[0]
    return Predictions.of(texts, probabilities, answers, model.manifest.labels, model.manifest.target)

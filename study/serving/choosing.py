"""What a saved model would learn most from."""

import numpy as np
import pandas as pd

from study.analysis.picking import pick
from study.serving.ensemble import Ensemble
from study.serving.seen import hashes
from study.text.pairs import JOINT


def worth_labelling(model: Ensemble, texts: list[str], count: int) -> pd.DataFrame:
    """The model's answers for the picks, best first, and indexed by their positions among the texts."""
    posts = hashes(texts)
    is_new = ~pd.Series(posts).duplicated().to_numpy() & np.array(
        [bool(text.replace(JOINT, "").strip()) for text in texts], bool
    )
    if seen := model.seen:
        is_new &= ~np.isin(posts, np.concatenate([seen.train, seen.dev, seen.test]))
    pool = [texts[at] for at in np.flatnonzero(is_new)]
    probabilities = model.probabilities(pool)[0]
    answers, margins = model.system.decide(probabilities)[0], model.system.decision.margins(probabilities)
    target = model.manifest.target
    picks = pick(pool, target.strata(answers), margins, count)
    columns = {
        "predicted_label": pd.array(target.named(answers[picks], model.manifest.labels), str),
        "uncertainty": 1 - np.minimum(margins[picks], 1),
    }
    return pd.DataFrame(columns, np.flatnonzero(is_new)[picks])

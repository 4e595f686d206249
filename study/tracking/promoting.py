"""Setting a new version beside an alias's holder, on the dev rows that both answered out of sample."""

from contextlib import suppress

import numpy as np
import pandas as pd

from study.analysis.promotion import Verdict, has_collapsed, judged
from study.core.errors import UserError
from study.core.metrics import Ints
from study.data.label_sets import cells_of, is_set
from study.engine.history import history
from study.engine.plan import Plan
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE, REGISTRY
from study.serving.seen import hashes
from study.tracking.aliases import seen_by
from study.tracking.models import model_folder
from study.tracking.store import MlflowStore

MOST_ASKED = 1000  # rows that a holder is run on, if it kept no answers


def verdict(store: MlflowStore, plan: Plan, dev: Ints, name: str, holder: str | None) -> Verdict:
    truth = plan.data.splits["dev"]["label"]
    new = pd.Series(cells_of(dev, plan.data.labels), truth.index)
    if holder is None:
        warning = (
            "It has collapsed: on dev it does hardly better than a guess. No other version has the alias."
        )
        return Verdict(True, warning * has_collapsed(truth, new))
    posts = hashes(plan.data.texts("dev"))
    if seen := seen_by(store, name, holder):
        answers = dict(zip(seen.dev.tolist(), seen.dev_answers.tolist(), strict=True))
    else:
        answers = _asked(store, plan, f"{REGISTRY}{name}/{holder}")
    answers = {post: cell for post, cell in answers.items() if is_set(cell) == plan.data.target.several}
    held = pd.Series([answers.get(post) for post in posts.tolist()], truth.index, object)
    return judged(truth, new, held, plan.task.metric, f"version {holder}")


def _asked(store: MlflowStore, plan: Plan, model: str) -> dict[int, str]:
    """A model of format 1 had no folds, so it never saw a row that no run without them trained on."""
    earlier = [data for data in history(store, plan.name) if not data.folds]
    trained = set().union(*(data.posts["train"] for data in earlier))
    rows = zip(plan.data.texts("dev"), plan.data.posts["dev"], strict=True)
    texts = [text for text, post in rows if post not in trained][:MOST_ASKED]
    with suppress(UserError), model_folder(model, store.uri) as folder:  # its files may be gone
        ensemble = Ensemble(folder / ENSEMBLE, plan.spec.launcher.device)
        if earlier and not ensemble.system.refit and ensemble.manifest.folds == 1:
            labels = np.array(ensemble.manifest.labels)[ensemble.probabilities(texts)[0].argmax(1)]
            return dict(zip(hashes(texts).tolist(), labels.tolist(), strict=True))
    return {}

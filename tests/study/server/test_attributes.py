import json

import numpy as np
import pytest

from study.core.errors import UserError
from study.data.load import load_task
from study.data.settings import Source
from study.server.attributes import Attributes
from study.server.log import DECISIONS, Log
from study.server.sources import ServedModel
from study.server.stepping import Predictor
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from tests import tiny
from tests.study.server.servers import exported
from tests.study.serving.test_onnx_model import saved


def test_without_a_harmless_class_nothing_is_toxic_until_the_user_says_so(tmp_path):
    ensemble, answers = Ensemble(saved(tmp_path, {"linear": {"kind": "linear"}})), np.arange(3)
    with pytest.raises(UserError, match=r"It scores: CALM, RUDE, SAD.*--attribute 'TOXICITY="):
        Attributes(ensemble, {}).are_flagged(answers)
    attributes = Attributes(ensemble, {"toxicity": ["rude", "sad", "rude"]})
    assert attributes.are_flagged(answers).tolist() == [False, True, True]
    assert attributes.scores("TOXICITY", np.array([[0.5, 0.2, 0.3]])) == pytest.approx([0.5])


def test_a_multilabel_models_scores_and_decisions(tmp_path):
    ensemble = Ensemble(exported(tmp_path, multilabel=True) / ENSEMBLE)
    attributes = Attributes(ensemble, {"TOXICITY": ["rude", "sad"]})
    assert attributes.scores("TOXICITY", np.array([[0.9, 0.6, 0.7]])) == pytest.approx([0.7])
    with pytest.raises(UserError, match="don't say which labels"):
        attributes.decided({"TOXICITY": True})
    decisions = [{"TOXICITY": False}, {"TOXICITY": True, "SAD": False}, {"CALM": True, "SAD": True}]
    model = ServedModel("1", Predictor(ensemble, 60), attributes)
    for at, text in enumerate(dict(tiny.posts(120))):
        Log(tmp_path).add_decision(model, text, None, decisions[at % 3])
    rows = [json.loads(line) for line in (tmp_path / DECISIONS).read_text().splitlines()]
    assert [row["label"] for row in rows[:3]] == [[], ["rude"], ["calm", "sad"]]
    data = load_task(Source(train=tmp_path / DECISIONS))
    assert (data.target.multilabel, list(data.labels)) == (True, tiny.LABELS)
    assert set(data.targets("train").sum(1)) == {0, 1, 2}

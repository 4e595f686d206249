from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import expit, logit
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from study.core.targets import Classes, LabelSets
from study.members.kinds import KINDS, exporter_for, load_member, parse_family
from study.members.rows import Rows, Seeds
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(48), strict=True))
TARGETS = np.array([tiny.LABELS.index(name) for name in NAMES])


def saved(folder, encoder, target, **settings):
    member = KINDS["transformer"](parse_family(tiny.family(encoder, **settings)), 3).for_task(target)
    targets = np.eye(3, dtype=np.int8)[TARGETS] if target.multilabel else TARGETS
    member.fit(Rows(TEXTS, targets), Seeds(1, 2, 3, 4))
    member.save(folder)
    return load_member(folder)


@torch.no_grad()
def stock_logits(folder, dtype=torch.float32):
    model, report = AutoModelForSequenceClassification.from_pretrained(
        folder, dtype=dtype, output_loading_info=True
    )
    assert not any(report.values())
    batch = AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, truncation=True, return_tensors="pt")
    return model(**batch).logits.float()


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((name, {}) for name in ("bert", "roberta", "camembert", "mpnet", "distilbert", "deberta-v2")),
        *((name, {"pooling": "mean"}) for name in ("bert", "xlm-roberta", "distilbert")),
        ("bert", {"pooling": "token", "head": [8], "activation": "tanh"}),
        ("bert", {"frozen_layers": 1}),
        ("bert", {"frozen_layers": 1, "pooling": "mean", "fitted_head": True}),
        ("roberta", {"frozen_layers": "all"}),
    ],
)
def test_a_stock_class_gives_the_members_probabilities(encoder, tmp_path, architecture, settings):
    member = saved(tmp_path / "member", encoder(architecture), Classes(3), **settings)
    expected, config = member.predict(TEXTS).probabilities, next((tmp_path / "member").rglob("config.json"))
    assert exporter_for(member.family).hf_export_error(member.family, config.parent) is None
    exporter_for(member.family).save_hf(member, tmp_path / "stock", tiny.LABELS, [0, 0, 0])
    assert expected.std(0).min() > 0.005
    np.testing.assert_allclose(stock_logits(tmp_path / "stock").softmax(-1), expected, atol=1e-3)


def test_several_labels_get_their_offsets_and_the_mean_survives_float16(encoder, tmp_path):
    member = saved(tmp_path / "member", encoder(), LabelSets(3), pooling="mean")
    expected = expit(logit(member.predict(TEXTS).probabilities) + np.array([1, 0, -2]))
    exporter_for(member.family).save_hf(member, tmp_path / "stock", tiny.LABELS, [1, 0, -2])
    np.testing.assert_allclose(stock_logits(tmp_path / "stock").sigmoid(), expected, atol=1e-3)
    np.testing.assert_allclose(stock_logits(tmp_path / "stock", torch.float16).sigmoid(), expected, atol=0.02)


@pytest.mark.parametrize(
    ("architecture", "settings", "reason"),
    [
        ("modernbert", {}, "a modernbert model"),
        ("mpnet", {"pooling": "mean"}, "mean of a post's tokens"),
        ("bert", {"pooling": "last"}, "last token"),
        ("bert", {"head": [8], "activation": "tanh"}, "hidden layers"),
        ("bert", {"preset": "pum-bert"}, "hidden layers"),
    ],
)
def test_what_no_stock_class_expresses(encoder, architecture, settings, reason):
    family = parse_family(tiny.family(encoder(architecture), **settings))
    assert reason in exporter_for(family).hf_export_error(family, Path(family.encoder))

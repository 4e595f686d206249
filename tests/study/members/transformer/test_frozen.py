import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

from study.core.errors import UserError
from study.core.metrics import score
from study.core.soft_targets import SoftTargets
from study.core.targets import Classes, LabelSets
from study.members.kinds import KINDS, exporter_for, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.transformer import heads
from study.members.transformer.trunk import Trunk
from study.search.settings import Search
from tests import tiny

SEEDS = Seeds(1, 2, 3, 4)
TEXTS, NAMES = map(list, zip(*tiny.posts(150, noise=0), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))


def member(block):
    family = parse_family(block)
    return KINDS[family.kind](family, 3)


def frozen(encoder, **changes):
    return member({"kind": "frozen", "encoder": encoder, "max_length": 32, "precision": "float32"} | changes)


@pytest.mark.parametrize(
    ("architecture", "layers"), [("bert", "all"), ("roberta", 2), ("mpnet", "all"), ("deberta-v2", "all")]
)
def test_its_features_are_the_stock_models_mean_states(tmp_path, architecture, layers):
    folder = tiny.save_encoder(tmp_path, architecture, num_hidden_layers=4)
    (fitted := frozen(folder, layers=layers)).fit(ROWS, SEEDS)
    stock, tokenizer = AutoModel.from_pretrained(folder).eval(), AutoTokenizer.from_pretrained(folder)
    for text, found in zip(TEXTS[:8], fitted.predict(TEXTS[:8]).features, strict=True):
        with torch.no_grad():
            states = stock(torch.tensor([tokenizer.encode(text)]), output_hidden_states=True).hidden_states
        means = torch.cat(states[1 : 5 if layers == "all" else layers + 1]).mean(1)
        np.testing.assert_allclose(found, torch.cat([means[-1], means[len(means) // 2 :].mean(0)]), atol=1e-5)


def test_a_second_member_reads_the_first_ones_pass_and_loads_no_encoder(encoder, tmp_path, monkeypatch):
    first, second, alone = (frozen(encoder()) for _ in range(3))
    alone.fit(ROWS, SEEDS)
    first.share([TEXTS], tmp_path)
    expected = alone.predict(TEXTS).probabilities
    monkeypatch.setattr(Trunk, "cut", None)
    second.share([TEXTS], tmp_path)
    second.fit(ROWS, SEEDS)
    np.testing.assert_allclose(second.predict(TEXTS).probabilities, expected, atol=1e-3)


def test_int8_gives_features_of_its_own_that_are_close_and_changes_only_its_own_key(encoder, tmp_path):
    exact, quantized, shared = frozen(encoder()), frozen(encoder(), int8=True), frozen(encoder(), int8=True)
    for each in (exact, shared):
        each.share([TEXTS], tmp_path)
    found = []
    for each in (exact, quantized, shared):
        each.fit(ROWS, SEEDS)
        found.append(each.predict(TEXTS).features)
    assert 1e-4 < abs(found[0] - found[1]).max() < 0.1
    np.testing.assert_allclose(found[1], found[2], atol=1e-6)
    assert quantized.family.identity() == exact.family.identity() | {"int8": True}
    assert "int8" not in exact.family.identity()


def test_a_member_in_int8_can_be_saved_in_torchs_own_int8(encoder, tmp_path):
    (fitted := frozen(encoder(), int8=True)).fit(ROWS, SEEDS)
    expected = fitted.predict(TEXTS).features
    exporter_for(fitted.family).quantize(fitted)
    fitted.trunk.quantize()
    fitted.save(tmp_path)
    np.testing.assert_allclose(load_member(tmp_path).predict(TEXTS).features, expected, atol=0.1)


def test_int8_is_refused_for_an_encoder_that_no_onnx_model_holds(encoder):
    each = frozen(encoder("xlnet"), int8=True)
    with pytest.raises(UserError, match=r"is a xlnet model.*Remove `int8`"):
        each.profile(each.family, TEXTS)


def test_a_head_is_scikit_learns_on_standardised_rows_even_with_a_dead_dimension(monkeypatch):
    rng = np.random.default_rng(0)
    targets = rng.choice([0, 2], 200)
    rows = np.column_stack([5 + 3 * (rng.normal(size=(200, 3)) + targets[:, None]), np.ones(200)])
    monkeypatch.setattr(heads, "STRENGTHS", (1.0,))
    head = heads.fit_head([rows], SoftTargets(targets), 3, False, 0)
    scaled = (rows[:, :3] - rows[:, :3].mean(0)) / rows[:, :3].std(0) / 2
    logits = rows @ head[:, :-1].T + head[:, -1]
    expected = LogisticRegression().fit(scaled, targets).decision_function(scaled)
    np.testing.assert_allclose(logits[:, 2] - logits[:, 0], expected, atol=0.02)
    assert 1 not in logits.argmax(1)


def test_a_view_that_is_noise_gets_little_of_the_blend():
    rng = np.random.default_rng(0)
    targets = rng.integers(3, size=400)
    views = [rng.normal(size=(400, 20)), rng.normal(size=(400, 20)) + 3 * np.eye(20)[targets]]
    head = abs(heads.fit_head(views, SoftTargets(targets), 3, True, 0))
    assert head[:, :20].sum() < 0.1 * head[:, 20:40].sum()


@pytest.mark.parametrize("frozen_layers", [0, 1])
def test_a_fitted_head_is_good_before_any_real_step(tmp_path, frozen_layers):
    folder = tiny.save_encoder(tmp_path, hidden_size=64, initializer_range=0.02)
    block = tiny.family(folder, pooling="mean", learning_rate=1e-9, epochs=1, frozen_layers=frozen_layers)
    scores = []
    for fitted_head in (False, True):
        (each := member(block | {"fitted_head": fitted_head})).fit(ROWS, SEEDS)
        scores.append(score(ROWS.targets, each.predict(TEXTS).probabilities, "macro_f1"))
    assert scores[0] < 0.6 < 0.8 < scores[1]


def test_layers_reads_its_stored_name_and_keeps_it_in_a_members_key():
    stored, family = frozen("bert", frozen_layers=6).family, frozen("bert", layers=6).family
    assert stored == family == frozen("bert").family.changed({"frozen_layers": 6})
    assert (family.identity()["frozen_layers"], "layers" in family.identity()) == (6, False)
    assert (family.model_dump()["layers"], "frozen_layers" in family.model_dump()) == (6, False)
    with pytest.raises(ValueError, match="frozen_layers"):
        frozen("bert", layers=3, frozen_layers=6)
    with pytest.raises(ValueError, match="1 or more"):
        frozen("bert", layers=0)


@pytest.mark.parametrize("name", ["layers", "frozen_layers"])
def test_a_search_over_layers_is_checked_against_the_encoder(encoder, name):
    each, search = frozen(encoder()), Search(family="mini", space={name: [3, "all"]})
    search.check("mini", each.family)
    [cut] = search.cuts(each.family)
    with pytest.raises(UserError, match=r"has 2 layers\. Set layers to"):
        each.profile(cut, TEXTS)


@pytest.mark.parametrize("target", [Classes(3), LabelSets(3)])
def test_a_head_gives_back_the_shares_that_it_learnt(target):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 4))
    shares = target.probabilities(rows @ rng.normal(size=(4, 3))).astype(np.float32)
    head = heads.fit_head([rows], SoftTargets.of(shares, target), 3, False, 0)
    np.testing.assert_allclose(target.probabilities(rows @ head[:, :-1].T + head[:, -1]), shares, atol=0.04)

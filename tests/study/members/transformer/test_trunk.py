from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoModel

from study.core.errors import UserError
from study.core.metrics import score
from study.members.kinds import KINDS, load_bag, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.transformer.branch import Branch
from study.members.transformer.classifier import Classifier
from study.members.transformer.trunk import Trunk
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(150, noise=0), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))
NEW = [text for text, _ in tiny.posts(30, 5)] + [""]


def fitted(folder, seed=1, states=None, **changes):
    member = KINDS["transformer"](parse_family(tiny.family(folder, **changes)), 3)
    if states:
        member.share([TEXTS, NEW, []], states)
    member.fit(ROWS, Seeds(*[seed] * 4))
    return member


@pytest.fixture
def passes(monkeypatch):
    """The number of posts in each run of any trunk."""
    seen, run = [], Trunk._run
    monkeypatch.setattr(Trunk, "_run", lambda *given: seen.append(len(given[1])) or run(*given))
    return seen


@pytest.mark.parametrize("pooling", ["pooler", "token", "last", "mean"])
@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_trunk_and_branch_are_the_whole_encoder(encoder, architecture, pooling):
    family = parse_family(tiny.family(encoder(architecture), pooling=pooling, frozen_layers=1))
    whole, branch = Classifier.pretrained(family, 3, 0), Branch.pretrained(family, 3, 0)
    expected, found = (each.predict(each.encode(NEW)) for each in (whole, branch))
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-5)
    np.testing.assert_allclose(found.features, expected.features, atol=1e-5)


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_with_every_layer_frozen_the_features_are_the_mean_of_the_last_states(encoder, architecture):
    branch = Branch.pretrained(parse_family(tiny.family(encoder(architecture), frozen_layers="all")), 3, 0)
    family = parse_family(tiny.family(encoder(architecture), pooling="mean"))
    whole = Classifier.pretrained(family, 3, 0)
    expected, found = (each.predict(each.encode(NEW)).features for each in (whole, branch))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert {name.split(".")[0] for name, _ in branch.named_parameters()} == {"head"}


@pytest.mark.parametrize("frozen", [1, 2, "all"])
def test_only_the_branch_learns_and_it_comes_back_from_disk(encoder, tmp_path, frozen):
    member = fitted(encoder(), frozen_layers=frozen, pooling="mean", epochs=30, patience=None)
    assert score(ROWS.targets, member.predict(TEXTS).probabilities, "macro_f1") > 0.6
    before = AutoModel.from_pretrained(encoder()).state_dict()
    assert all(torch.equal(value, before[name]) for name, value in member.trunk.encoder.state_dict().items())
    member.save(tmp_path)
    found, expected = (each.predict(NEW).probabilities for each in (load_member(tmp_path), member))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_members_that_share_a_folder_run_the_trunk_once_between_them(encoder, tmp_path, passes, monkeypatch):
    monkeypatch.setattr("study.members.transformer.trunk.SHARD", 40)
    family = parse_family(tiny.family(encoder(), frozen_layers=1))
    branches = [Branch.pretrained(family, 3, seed) for seed in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda branch: branch.share([TEXTS, NEW], tmp_path), branches))
    shared = fitted(encoder(), states=tmp_path, frozen_layers=1).predict(NEW).probabilities
    assert sum(passes) == len(TEXTS) + len(NEW)
    np.testing.assert_allclose(
        shared, fitted(encoder(), frozen_layers=1).predict(NEW).probabilities, atol=1e-3
    )


def test_a_loaded_bag_runs_its_trunk_once_and_holds_only_the_latest_posts(encoder, tmp_path, passes):
    for index in range(3):
        (member := fitted(encoder(), index, frozen_layers=1)).save(tmp_path / str(index), with_trunk=False)
    member.trunk.save(tmp_path / "trunk")
    bag = list(load_bag(tmp_path, range(3)))
    passes.clear()
    answers = [[member.predict(texts).probabilities for member in bag] for texts in (TEXTS, NEW)]
    assert passes == [len(TEXTS), len(NEW)]
    assert len(bag[0].trunk.states) == len(set(NEW))
    assert not np.allclose(*answers[1][:2])


@pytest.mark.parametrize(
    ("architecture", "frozen", "advice"), [("bert", 3, "has 2 layers"), ("xlnet", 1, "frozen in part")]
)
def test_a_cut_that_the_encoder_lacks_is_refused(encoder, architecture, frozen, advice):
    with pytest.raises(UserError, match=advice):
        KINDS["transformer"].profile(
            parse_family(tiny.family(encoder(architecture), frozen_layers=frozen)), TEXTS
        )


def test_token_dropout_needs_the_whole_encoder(encoder):
    with pytest.raises(ValueError, match="token_dropout or frozen_layers"):
        parse_family(tiny.family(encoder(), frozen_layers=1, token_dropout=0.1))


@pytest.mark.parametrize("frozen", [True, -1, 1.5, "most", None, float("inf")])
def test_a_cut_is_a_count_or_all(encoder, frozen):
    with pytest.raises(ValueError, match="a number of layers, or the word all"):
        parse_family(tiny.family(encoder(), frozen_layers=frozen))

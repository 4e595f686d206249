import numpy as np
import pytest
import torch

from study.ensembles.aggregation import Aggregator
from study.ensembles.settings import Aggregation
from study.members.kinds import KINDS, exporter_for, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.serving.aggregator import SavedAggregator
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(48), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))
BLOCKS = {
    "lstm": lambda encoder: {"kind": "lstm", "hidden": 8, "epochs": 1},
    "frozen": lambda encoder: {"kind": "frozen", "encoder": encoder(), "max_length": 16},
    "branch": lambda encoder: tiny.family(encoder(), epochs=1, frozen_layers=1),
    **{
        name: lambda encoder, name=name: tiny.family(encoder(name), epochs=1, head=[4])
        for name in ("bert", "modernbert", "xlnet")
    },
}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_loading_a_member_and_answering_draw_no_random_number(encoder, tmp_path, block):
    family = parse_family(block(encoder))
    (member := KINDS[family.kind](family, 3)).fit(ROWS, Seeds(1, 2, 3, 4))
    for is_int8 in {False, member.has_int8}:
        if is_int8:
            exporter_for(family).quantize(member), member.trunk and member.trunk.quantize()
        member.save(folder := tmp_path / str(is_int8))
        before = torch.get_rng_state()
        found = load_member(folder).predict(TEXTS).probabilities
        assert torch.get_rng_state().equal(before)
        np.testing.assert_allclose(found, member.predict(TEXTS).probabilities, atol=1e-5)


def test_nor_does_an_aggregator(tmp_path):
    (aggregator := Aggregator(Aggregation(families=("a", "b")), 4, 3)).save(tmp_path)
    before, features = torch.get_rng_state(), [np.ones((1, 2))] * 2
    found = SavedAggregator(tmp_path).predict(features)
    assert torch.get_rng_state().equal(before)
    np.testing.assert_allclose(found, aggregator.predict(features), atol=1e-6)

"""A GPU's 16-bit types, as a CPU emulates them."""

import numpy as np
import pytest
import torch

from study.members.kinds import KINDS, load_member, parse_family
from study.members.neural import hardware, network
from study.members.rows import Rows, Seeds
from study.members.transformer.packed.packing import Pack
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(48), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))
KINDS_OF_ENCODER = {
    "frozen": lambda folder: {"kind": "frozen", "encoder": folder, "max_length": 64},
    "transformer": lambda folder: tiny.family(folder, epochs=1, precision="auto"),
}


def fitted(block):
    member = KINDS[block["kind"]](parse_family(block), 3)
    member.fit(ROWS, Seeds(1, 2, 3, 4))
    return member


def run_in(dtype, monkeypatch):
    for module in (hardware, network):
        monkeypatch.setattr(module, "fast_dtype", lambda device: dtype)


def test_a_long_posts_mean_is_right_where_its_sum_passes_float16():
    states = torch.cat([torch.full((100, 4), 30_000.0), torch.ones(3, 4)]).half()
    with torch.autocast("cpu", torch.float16):
        means = Pack([100, 3], states.device).means(states)
    assert means[:, 0].tolist() == [30_000, 1]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("block", KINDS_OF_ENCODER.values(), ids=KINDS_OF_ENCODER)
def test_the_first_deberta_trains_and_answers_on_any_hardware(encoder, tmp_path, monkeypatch, block, dtype):
    run_in(dtype, monkeypatch)
    monkeypatch.setitem(tiny.OTHER_ARCHITECTURES, "deberta", tiny.ARCHITECTURES["deberta-v2"])
    (member := fitted(block(encoder("deberta")))).save(tmp_path)
    found = member.predict(TEXTS).probabilities
    run_in(torch.float32, monkeypatch)
    np.testing.assert_allclose(found, load_member(tmp_path).predict(TEXTS).probabilities, atol=0.02)


@pytest.mark.parametrize("block", KINDS_OF_ENCODER.values(), ids=KINDS_OF_ENCODER)
def test_an_overflow_is_an_error_and_never_the_first_class(encoder, monkeypatch, block):
    run_in(torch.float16, monkeypatch)
    member = fitted(block(encoder("modernbert")))
    (member.trunk or member.network).encoder.layers[0].mlp.Wi.weight.data *= 1e6
    with pytest.raises(FloatingPointError, match="precision: float32"):
        member.predict(["you fool"])

import numpy as np
import pytest
import torch

from study.members.kinds import KINDS, exporter_for, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.transformer.int8 import Int8Linear, is_quantized
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(48), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))


def test_a_layer_is_close_to_its_original_and_the_same_on_any_processor(monkeypatch):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(256, 64), torch.randn(2, 9, 256) * torch.logspace(-3, 3, 9)[:, None]
    inputs[0, 0] = 0
    with torch.no_grad():
        expected, found = layer(inputs), Int8Linear(layer)(inputs)
        monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
        torch.testing.assert_close(Int8Linear(layer)(inputs), found)
    assert ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.02


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_an_int8_member_comes_back_from_disk_with_nearly_the_same_answers(encoder, tmp_path, architecture):
    member = KINDS["transformer"](parse_family(tiny.family(encoder(architecture), epochs=1)), 3)
    member.fit(ROWS, Seeds(1, 2, 3, 4))
    before = member.predict(TEXTS).probabilities
    exporter_for(member.family).quantize(member)
    member.save(tmp_path)
    loaded = load_member(tmp_path)
    assert is_quantized(loaded.network)
    after = loaded.predict(TEXTS).probabilities
    np.testing.assert_array_equal(after, member.predict(TEXTS).probabilities)
    assert 0 < abs(after - before).max() < 0.05

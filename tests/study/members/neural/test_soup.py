import numpy as np
import pytest
import torch

from study.core.hashing import seed_from
from study.members.kinds import KINDS, parse_family
from study.members.rows import Rows, Seeds
from tests import tiny

SEEDS = Seeds(1, 2, 3, 4)
TEXTS, NAMES = map(list, zip(*tiny.posts(60), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))


def fitted(block, seeds, log=lambda step, metrics: None):
    family = parse_family(block)
    (member := KINDS[family.kind](family, 3)).fit(ROWS, seeds, log)
    return member.network.state_dict()


@pytest.mark.parametrize("frozen_layers", [0, 1])
def test_a_soup_is_the_mean_of_its_runs_weights(encoder, frozen_layers):
    block, points = tiny.family(encoder(), epochs=1, frozen_layers=frozen_layers), []
    soup = fitted(block | {"soup": 2}, SEEDS, lambda step, metrics: points.append((step, metrics)))
    one, other = (
        fitted(block, SEEDS._replace(order=seed_from(3, run), dropout=seed_from(4, run))) for run in (0, 1)
    )
    assert not torch.equal(one["head.0.weight"], other["head.0.weight"])
    torch.testing.assert_close(soup, {name: (one[name] + other[name]) / 2 for name in one})
    steps, progress = zip(*((step, m["progress"]) for step, m in points if "progress" in m), strict=True)
    assert steps == tuple(range(1, len(steps) + 1))
    assert progress == pytest.approx(np.array(steps) / len(steps))

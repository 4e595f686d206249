import numpy as np

from study.members.kinds import KINDS, parse_family
from study.members.rows import Rows, Seeds
from tests import tiny

SEEDS = Seeds(0, 1, 2, 3)


def test_resuming_teaches_the_new_rows_and_keeps_the_old(encoder):
    texts, labels = zip(*tiny.posts(900, noise=0), strict=True)
    rows = Rows(list(texts), np.array([tiny.LABELS.index(label) for label in labels]))
    is_new = np.array([bool({"fool", "alas", "kind"} & {*text.split()}) for text in texts])
    family = parse_family(tiny.family(encoder(), pooling="mean", holdout=0, patience=None, batch_size=8))
    member = KINDS["transformer"](family, 3)
    member.fit(rows.take(np.flatnonzero(~is_new)), SEEDS)
    before = member.predict(texts).probabilities.argmax(1) == rows.targets
    member.resume(rows, is_new, SEEDS)
    after = member.predict(texts).probabilities.argmax(1) == rows.targets
    assert before[is_new].mean() < 0.6 and min(after[is_new].mean(), after[~is_new].mean()) > 0.8

import numpy as np

from study.core.targets import Classes
from study.members.probes import NOVELTY, Probes

RNG = np.random.default_rng(0)
TOPICS = 3 * RNG.normal(size=(4, 32))


def posts(topics):
    return TOPICS[topics] + RNG.normal(size=(len(topics), 32))


def test_another_topic_lies_further_than_any_new_post_on_the_known_ones(tmp_path):
    targets = np.arange(90) % 3
    Probes.fit(posts(targets), targets, Classes(3)).save(tmp_path)
    known, foreign = (Probes.load(tmp_path).read(posts(topics)) for topics in (targets, [3] * 20))
    assert known[:, NOVELTY].max() < foreign[:, NOVELTY].min()
    assert known.shape == (90, 1)


def test_no_centre_is_one_posts_own_features():
    targets = np.r_[np.zeros(40, int), 1]
    features = posts(targets)
    assert Probes.fit(features, targets, Classes(2)).read(features)[:, NOVELTY].min() > 0.01

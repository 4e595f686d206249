import numpy as np

from study.core.targets import Classes
from study.members.probes import IDENTITY, NOVELTY, Probes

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


def test_a_sentence_is_read_by_a_probe_that_never_saw_its_template():
    templates, own = np.arange(40).repeat(4), RNG.normal(size=(50, 200))
    sentences, harmless = RNG.normal(size=(40, 200))[templates], (RNG.random(40) < 0.5)[templates]
    probes = Probes.fit(own, np.zeros(50, int), Classes(2))
    probes, unseen = probes.with_identity(own, sentences, harmless, templates)
    assert ((probes.read(sentences)[:, IDENTITY] > 0) == harmless).all()
    assert ((unseen > 0) == harmless).mean() < 0.75  # there was nothing to learn but the templates

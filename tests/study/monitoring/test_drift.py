import numpy as np
import pytest

from study.monitoring.drift import Promise, Traffic, drift
from study.report.monitoring.drift import sentences, summary, verdict

LABELS = ("fine", "rude")


def traffic(posts, rude, unfamiliar=0.05, reviewed=None):
    return Traffic(
        posts=posts,
        labels=[posts - round(rude * posts), round(rude * posts)],
        unfamiliar=round(unfamiliar * posts),
        reviewed=reviewed and round(reviewed * posts),
    )


@pytest.mark.parametrize("classes", [2, 5, 80])
def test_false_alarms_are_rare(classes):
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, classes + 1)

    def sample(posts):
        labels = rng.multinomial(posts, shares / shares.sum()).tolist()
        flags = {"unfamiliar": rng.binomial(posts, 0.05), "reviewed": rng.binomial(posts, 0.3)}
        return Traffic(posts=posts, labels=labels, **flags)

    names = tuple(map(str, range(classes)))
    assert np.mean([drift(sample(2000), sample(500), names, None)["drift"] for _ in range(200)]) <= 0.05


def test_a_small_difference_is_no_drift_however_many_posts_show_it():
    assert drift(traffic(10**6, 0.2), traffic(10**6, 0.21), LABELS, None)["drift"] is False


def test_a_retrained_fine_tune_may_differ_more_from_dev():
    dev, new = traffic(3000, 0.45), traffic(500, 0.37)
    assert [drift(dev, new, LABELS, None, share)["drift"] for share in (0, 0.5)] == [True, False]


@pytest.mark.parametrize(
    ("promise", "new", "doubts"),
    [
        (Promise(error=0.05), traffic(500, 0.2, reviewed=0.3), []),
        (Promise(error=0.05), traffic(500, 0.4, reviewed=0.3), ["shares"]),
        (Promise(error=0.05), traffic(500, 0.2, 0.2, reviewed=0.5), ["unfamiliar", "review"]),
        (Promise(label=1, precision=0.9), traffic(500, 0.4), []),
        (Promise(label=1, precision=0.9), traffic(500, 0.08), ["shares"]),
        (Promise(label=1, recall=0.9), traffic(500, 0.08), []),
    ],
)
def test_a_promise_is_doubted_only_where_the_change_can_break_it(promise, new, doubts):
    found = drift(traffic(3000, 0.2, reviewed=0.3), new, LABELS, promise) | {"rows": 500}
    assert (found["promise"]["doubts"], found["promise"]["is_trusted"]) == (doubts, not doubts)
    assert ("is in doubt" in sentences(found)[2]) == bool(doubts)
    assert len(summary(found)) == 2


def test_a_moved_label_is_named_with_its_counts():
    found = drift(traffic(3000, 0.2), traffic(500, 0.4), LABELS, None)
    assert (
        "“rude” is given to 40.0% (200 of 500), against 20.0% (600 of 3,000) on dev." in sentences(found)[0]
    )


@pytest.mark.parametrize("posts", [0, 20])
def test_few_posts_show_nothing(posts):
    found = drift(traffic(3000, 0.2), traffic(posts, 1), LABELS, Promise(error=0.1)) | {"rows": posts}
    assert (found["drift"], found["promise"]["is_trusted"]) == (None, None)
    assert "too few posts" in verdict(found) and summary(found)[0] == verdict(found)

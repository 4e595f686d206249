"""The quick form learns what the exact one does, stays small, and is cut down only with a word."""

from types import SimpleNamespace

import numpy as np
import pytest

from study.core.targets import Classes, LabelSets
from study.members.costs import Workload
from study.members.kinds import load_member, parse_family
from study.members.rows import Profile, Rows, Seeds
from study.members.sparse.linear import QUICK, Linear


def linear(**settings):
    return parse_family({"kind": "linear"} | settings)


def rows(count, classes, seed=0):
    """Each post has its class's word among others, and the first class is the commonest."""
    rng = np.random.default_rng(seed)
    targets = rng.integers(-classes // 2, classes, count).clip(0)
    words = np.column_stack([targets, rng.integers(4 * classes, size=(count, 5))])
    return Rows([" ".join(f"w{7919 * n:x}" for n in post) for post in words], targets)


def fitted(train, target, **settings):
    member = Linear(linear(**settings), target.size).for_task(target)
    member.fit(train, Seeds(0, 0, 0, 0))
    return member


def work(count, classes, length=100):
    train = Rows(["x" * length] * count, np.arange(count) % classes)
    return Workload(train, [], Classes(classes), 0, False, SimpleNamespace(slowness=1))


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("target", [Classes(2), Classes(6), LabelSets(3)])
def test_both_solvers_give_nearly_the_same_probabilities(target, balanced):
    train, posts = rows(400, target.size), rows(100, target.size, seed=1).texts
    if target.multilabel:
        train = Rows(train.texts, Classes(3).indicators(train.targets).astype(np.int8))
    exact, quick = (
        fitted(train, target, solver=solver, class_weights=balanced).predict(posts).probabilities
        for solver in ("lbfgs", "adagrad")
    )
    assert np.abs(exact - quick).mean() < 0.02


def test_a_class_or_a_label_that_train_never_varies_in_gets_no_other_answer():
    train = rows(10, 2)
    assert not fitted(train, Classes(3), **QUICK).predict(["w0"]).probabilities[0, 2]
    flags = np.column_stack([train.targets, np.zeros(10, int), np.ones(10, int)])
    member = fitted(Rows(train.texts, flags), LabelSets(3), **QUICK)
    assert member.predict(["w0"]).probabilities[0, 1:].tolist() == [0, 1]


def test_many_classes_keep_to_their_size_and_still_learn(tmp_path):
    fitted(rows(3000, 100), Classes(100), solver="adagrad", most_megabytes=0.5).save(tmp_path)
    assert 0.4e6 < sum(file.stat().st_size for file in tmp_path.iterdir()) < 0.55e6
    new = rows(500, 100, seed=1)
    assert (
        Classes(100).score(new.targets, load_member(tmp_path).predict(new.texts).probabilities, "macro_f1")
        > 0.3
    )


@pytest.mark.parametrize("settings", [{}, QUICK])
def test_posts_that_share_no_term_give_a_model_of_the_classes_shares(settings):
    member = fitted(Rows(["aa", "bb"], np.array([0, 1])), Classes(2), **settings)
    assert member.predict(["aa", "bb"]).probabilities == pytest.approx(0.5, abs=0.15)


def test_the_new_settings_leave_a_stored_member_its_key():
    assert set(linear().identity()) == {"kind", "normalize", "holdout", "bootstrap", "c", "class_weights"}


def test_the_first_cheaper_form_reads_everything_and_the_others_say_what_they_leave():
    quick, *cut = Linear.cheaper_forms(linear(), work(2000, 2, length=3000))
    assert quick == linear(**QUICK)
    assert [form.describe().removeprefix(quick.describe()) for form in cut] == [
        " (a post's first 2,000 characters)",
        " (a post's first 500 characters)",
        " on 1,000 of the rows (a post's first 500 characters)",
        " on 500 of the rows (a post's first 500 characters)",
    ]
    assert next(Linear.cheaper_forms(linear(most_megabytes=1), work(2000, 2))).most_megabytes == 1


def test_the_price_goes_by_the_classes():
    def seconds(classes, **settings):
        return Linear.cost(linear(**settings), work(100_000, classes), Profile(), None).each

    assert seconds(2, **QUICK) < seconds(280, **QUICK) < 60
    assert seconds(280) > 100 * seconds(2)

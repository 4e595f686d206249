import numpy as np
import pytest

from study.data.splits.stratified import carve, carve_groups, stratified_folds

pytestmark = pytest.mark.filterwarnings("error")
TARGETS = np.repeat([0, 1, 2], [120, 60, 20])
GROUPS = np.random.default_rng(0).integers(40, size=200).astype(str)


def test_folds_are_stratified():
    numbers = stratified_folds(TARGETS, None, 5)
    assert [np.bincount(TARGETS[numbers == fold]).tolist() for fold in range(5)] == [[24, 12, 4]] * 5


def test_folds_keep_groups_whole_and_classes_spread():
    numbers = stratified_folds(TARGETS, GROUPS, 5)
    assert all(len(set(numbers[group == GROUPS])) == 1 for group in GROUPS)
    assert all(set(TARGETS[numbers == fold]) == {0, 1, 2} for fold in range(5))
    assert np.bincount(numbers) == pytest.approx([40] * 5, abs=5)


@pytest.mark.parametrize("groups", [np.arange(200) % 3, np.minimum(np.arange(200), 9)], ids=["few", "uneven"])
def test_groups_that_cannot_fill_the_parts_are_ignored(groups):
    assert stratified_folds(TARGETS, groups, 5).tolist() == stratified_folds(TARGETS, None, 5).tolist()


def test_folds_of_very_few_rows():
    assert sorted(stratified_folds(np.array([0, 3, 3]), ["a", "b", "c"], 5)) == [0, 1, 2]
    assert len(stratified_folds(np.array([], dtype=int), None, 5)) == 0


def test_carving_gives_each_class_its_share_and_leaves_it_a_row():
    targets = np.repeat([0, 1, 2], [100, 2, 1])
    assert np.bincount(targets[carve(targets, np.arange(103), 0.15)], minlength=3).tolist() == [15, 1, 0]


def test_carving_keeps_groups_whole():
    aside = carve_groups(TARGETS, GROUPS, 0.2)
    assert not set(GROUPS[aside]) & set(GROUPS[~aside])
    assert aside.sum() == pytest.approx(40, abs=5)

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.sections.families import member_records
from study.analysis.selection.collapse import collapsed_members
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.splits import Split


def test_a_member_tilted_towards_a_rare_class_has_not_collapsed():
    truth = np.repeat([0, 1], [90, 10])
    tilted = np.repeat([0, 1], [55, 45])  # finds every rare post, at a weighted F1 below always saying 0
    guesses = [np.zeros(100, int), np.ones(100, int), np.arange(100) % 2, tilted]
    bag = [MemberResult(index, "run", {"dev": np.eye(2)[labels]}, {}) for index, labels in enumerate(guesses)]
    records = member_records(bag, {"dev": Split("weighted_f1", Bootstrap(truth, 2, 20, 0))})
    assert records[3]["dev"] < records[0]["dev"]
    assert [record["collapsed"] for record in records] == [True, True, True, False]


def test_a_member_that_ranks_a_rare_class_well_has_not_collapsed_even_if_it_never_gives_it():
    truth = np.repeat([0, 1], [90, 10])
    rare = [0.05 + 0.35 * truth, 0.1 + 0.001 * truth]
    bag = [MemberResult(at, "run", {"dev": np.column_stack([1 - p, p])}, {}) for at, p in enumerate(rare)]
    assert collapsed_members(bag, truth) == {1}
    assert collapsed_members(bag, np.zeros(100, int)) == set()  # one class can't show it

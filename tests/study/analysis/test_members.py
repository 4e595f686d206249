import numpy as np

from study.analysis.bootstrap import Bootstrap
from study.analysis.evidence import Finished
from study.analysis.members import member_records
from study.analysis.splits import Split


def test_a_member_tilted_towards_a_rare_class_has_not_collapsed():
    truth = np.repeat([0, 1], [90, 10])
    tilted = np.repeat([0, 1], [55, 45])  # finds every rare post, at a weighted F1 below always saying 0
    guesses = [np.zeros(100, int), np.ones(100, int), np.arange(100) % 2, tilted]
    bag = [Finished(index, "run", {"dev": np.eye(2)[labels]}, {}) for index, labels in enumerate(guesses)]
    records = member_records(bag, {"dev": Split(truth, Bootstrap(truth, 2, 20, 0), None)}, "weighted_f1")
    assert records[3]["dev"] < records[0]["dev"]
    assert [record["collapsed"] for record in records] == [True, True, True, False]

import json

import pytest

from study.data.audit import audit
from study.data.labels.spellings import near_identical
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.settings import Source


def audited(**keys):
    data = load_task(source := Source(**keys))
    return audit(read_splits(source), data), data.warnings


def test_a_clean_table_has_no_warnings(write, posts):
    dev = write([posts[0][1:3], *([f"new {text}", label] for _, text, label, _ in posts[1:])], "dev.csv")
    report, warnings = audited(train=write(posts), dev=dev)
    assert warnings == ()
    assert report["splits"] == report["used"]


def test_a_dev_file_that_lacks_a_class_gets_a_warning(write, posts):
    _, warnings = audited(train=write(posts), dev=write("text,label\nnew,rude\n", "dev.csv"))
    assert "The dev split has no row of these classes: civil." in warnings[0]


def test_everything_that_is_found(write, posts):
    extra = [
        ["a", "POST  number 0", "civil", "t0"],
        ["b", "post number 1", "Civil", "t0"],
        ["c", "a slip", "civli", "t0"],
        ["d", "no verdict", "", "t0"],
    ]
    dev = write("text,label,thread\nPost number 7,civil,t99\nnew,rude,t1\nnewer,rude,t1\n", "dev.csv")
    test = write("text,thread\nnew,t50\n", "test.csv")
    report, warnings = audited(train=write(posts + extra), dev=dev, test=test, group="thread")
    assert json.loads(json.dumps(report)) == report
    assert report["splits"]["train"] == {"rows": 44, "labels": {"civil": 32, "civli": 1, "rude": 10}}
    assert report["splits"]["test"] == {"rows": 1, "labels": {}}
    assert report["used"]["train"]["rows"] == 43
    assert report["merged_labels"] == {"Civil": "civil"}
    assert report["similar_labels"] == [["civil", "civli"]]
    assert report["small_classes"] == {"civli": 1}
    assert report["duplicates"]["train"] == {"rows": 2, "conflicts": 1, "conflicting_ids": [["p0", "a"]]}
    assert [tuple(found.values()) for found in report["overlap"]] == [
        ("dev", "train", 1, 2),
        ("test", "train", 0, 0),
        ("test", "dev", 1, 0),
    ]
    assert len(warnings) == 10
    assert warnings[-1].startswith("One group has 2 of the 3 dev rows")


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("not toxic", "not_toxic", True),
        ("hostile", "hostle", True),
        ("NAG", "CAG", False),
        ("GEN", "NGEN", False),
        ("class 1", "class 2", False),
        ("1", "-1", False),
        ("offensive", "inoffensive", False),
    ],
)
def test_near_identical_labels(one, other, alike):
    assert bool(near_identical({one: 100, other: 2})) == alike

from functools import cache

import pandas as pd
import pytest

from study.data.benchmarks.downloads import fetch
from study.data.benchmarks.submission import submission
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.settings import Source
from study.data.tables.table import read_table

pytestmark = pytest.mark.usefixtures("real_data")

# Rows of each class, in the labels' alphabetical order.
COUNTS = {
    "trac2/eng/a": {"train": [453, 3375, 435], "dev": [117, 836, 113], "test": [224, 690, 286]},
    "trac2/eng/b": {"train": [309, 3954], "dev": [73, 993], "test": [175, 1025]},
    "trac2/hin/a": {"train": [829, 2245, 910], "dev": [211, 578, 208], "test": [191, 325, 684]},
    "trac2/hin/b": {"train": [661, 3323], "dev": [152, 845], "test": [567, 633]},
    "trac2/iben/a": {"train": [898, 2078, 850], "dev": [218, 522, 217], "test": [225, 712, 251]},
    "trac2/iben/b": {"train": [712, 3114], "dev": [191, 766], "test": [202, 986]},
    "olid/a": {"train": [8840, 4400], "test": [620, 240]},
    "olid/b": {"train": [3876, 524], "test": [213, 27]},
    "olid/c": {"train": [1074, 2407, 395], "test": [78, 100, 35]},
    "offenseval2020/a": {"train": [8840, 4400], "test": [2807, 1080]},
    "offenseval2020/b": {"train": [3876, 524], "test": [850, 572]},
    "offenseval2020/c": {"train": [1074, 2407, 395], "test": [190, 580, 80]},
}


@cache
def splits(dataset):
    return {
        split: rows.reset_index(drop=True)
        for split, rows in read_splits(Source(dataset=dataset)).splits.items()
    }


@pytest.mark.parametrize("dataset", COUNTS)
def test_class_counts(dataset):
    found = {
        name: rows["label"].value_counts().sort_index().tolist() for name, rows in splits(dataset).items()
    }
    assert found == COUNTS[dataset]


@pytest.mark.parametrize(
    ("dataset", "split", "name"),
    [
        *(
            (f"trac2/{language}/a", split, f"trac2/{language}/trac2_{language}_{split}.csv")
            for language in ("eng", "hin", "iben")
            for split in ("train", "dev", "test")
        ),
        ("olid/a", "train", "olid/olid-training-v1.0.tsv"),
        *((f"olid/{level}", "test", f"olid/testset-level{level}.tsv") for level in "abc"),
        *((f"offenseval2020/{level}", "test", f"offenseval2020/test_{level}_tweets.tsv") for level in "abc"),
    ],
)
def test_no_post_is_changed_by_quoting(dataset, split, name):
    path = fetch(name)
    if dataset.startswith("offenseval2020"):
        texts = [line.split("\t")[1] for line in path.read_text("utf-8").rstrip("\n").split("\n")[1:]]
    else:
        separator = "\t" if name.endswith(".tsv") else ","
        texts = list(pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False).iloc[:, 1])
    assert list(splits(dataset)[split]["text"]) == texts
    assert list(read_table(path).iloc[:, 1]) == texts  # with no layout stated, as a user's own file


def test_the_thread_is_the_group():
    assert splits("trac2/eng/a")["train"].iloc[0][["id", "group"]].tolist() == ["C45.451", "C45"]


@pytest.mark.parametrize(
    ("dataset", "gold"),
    [
        ("trac2/eng/b", "trac2/eng/trac2_eng_gold_b.csv"),
        ("offenseval2020/c", "offenseval2020/englishC-goldlabels.csv"),
    ],
)
def test_a_perfect_submission_is_the_gold_file(dataset, gold):
    rows = splits(dataset)["test"]
    assert submission(dataset, rows["id"], rows["label"]).splitlines() == fetch(gold).read_text().splitlines()


def test_offenseval_trains_on_olid_and_solid_joins_train_only(write):
    path = write("id\ttext\taverage\tstd\n1\tfirst\t0.1\t0\n2\tsecond\t0.9\t0\n", "solid.tsv")
    olid, alone = (load_task(Source(dataset=name)) for name in ("olid/b", "offenseval2020/b"))
    joined = load_task(Source(dataset="offenseval2020/b", solid={"path": path}))
    assert olid.fingerprint() == "db2982c61c86d2b78ce40d39024a5108"  # finished members are keyed by it
    assert olid.splits["dev"]["label"].value_counts().to_dict() == {"TIN": 390, "UNT": 50}
    assert olid.texts("dev") == alone.texts("dev") == joined.texts("dev")
    assert joined.texts("train") == [*olid.texts("train"), "first", "second"]
    assert alone.texts("train") == olid.texts("train")
    assert "OLID alone" in alone.notes[-1]
    assert "OLID plus 2 of the 2 rows of SOLID" in joined.notes[-1]


def test_a_dataset_joins_a_users_training_rows(write):
    own = write("body,verdict\nhello there,unt\ngo away,TIN\n")
    task = load_task(Source(train=["olid/b", own], dev=own))
    assert (len(task.texts("train")), task.labels) == (4402, ("TIN", "UNT"))

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.core.errors import UserError
from study.data.audit import warnings_on
from study.data.benchmarks.catalogue import read_split
from study.data.load import load_task
from study.data.settings import Source
from study.data.splits.folding import with_folds
from study.data.task import TaskData
from study.text.copies import copy_numbers
from tests import tiny


def folded(count=5, **columns):
    rows = pd.DataFrame(columns)
    rows.index = pd.MultiIndex.from_product([["posts.csv"], rows.index], names=["file", "row"])
    rows = with_folds(rows, count).assign(id="")
    data = TaskData({"train": rows, "dev": rows}, tuple(sorted(set(rows["label"]))))
    return rows, " ".join(warnings_on(data))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6))
def test_folds_keep_groups_and_copies_whole_and_share_out_the_labels(seed, count):
    rng = np.random.default_rng(seed)
    texts = [f"post {number}" for number in range(380)] + [f" POST  {number}" for number in range(20)]
    rows, notes = folded(
        count, text=texts, label=rng.choice(["a", "b"], 400), group=rng.integers(200, size=400)
    )
    for unit in (rows["group"], rows["text"].str.lower().str.split().str.join(" ")):
        assert rows.groupby(unit.to_numpy())["fold"].nunique().max() == 1
    assert pd.crosstab(rows["fold"], rows["label"]).to_numpy().min() > 100 / count
    assert "fold" not in notes


def test_groups_that_cannot_be_kept_whole_are_named_and_copies_still_are():
    rows, notes = folded(text=[f"post {n // 2}" for n in range(60)], label=["a", "b"] * 30, group=["x"] * 60)
    assert "The folds divide 1 of the 1 groups" in notes
    assert (rows["fold"].nunique(), rows.groupby("text")["fold"].nunique().max()) == (5, 1)


@pytest.mark.parametrize(
    ("threads", "keys", "is_narrow"),
    [
        (6, {}, True),
        (5, {"folds": 5, "dev_folds": 1}, True),
        (5, {"folds": 5}, False),
        (60, {}, False),
        (60, {"folds": 5, "dev_folds": 1}, False),
    ],
)
def test_a_dev_that_is_mostly_one_group_is_pointed_out(tmp_path, threads, keys, is_narrow):
    rows = pd.DataFrame({"text": [f"post {n}" for n in range(300)], "label": ["a", "b"] * 150})
    rows.assign(thread=rows.index // 2 % threads).to_csv(file := tmp_path / "posts.csv", index=False)
    warnings = warnings_on(load_task(Source(train=file, group="thread", **keys)))
    size = 300 // threads
    found = [each.split(",")[0] for each in warnings if each.startswith("One group")]
    assert found == ([f"One group has {size} of the {size} dev rows"] if is_narrow else [])


def test_a_stock_post_in_every_thread_does_not_break_the_threads_up():
    texts = ["Thanks" if n % 10 == 0 else f"post {n}" for n in range(200)]
    rows, notes = folded(text=texts, label=["a", "b"] * 100, group=[n // 10 for n in range(200)])
    assert (rows["fold"].nunique(), rows.groupby("group")["fold"].nunique().max()) == (5, 1)
    assert "For 20 of the 200 training rows, the post is in several folds" in notes


def test_copies_that_tie_all_groups_together_stay_together_and_so_does_the_rest_of_each_group():
    texts = [f"the words of post number {n}" for n in range(300)]
    groups = [n // 10 for n in range(300)] + [n % 30 for n in range(100)]
    rows, _ = folded(
        text=texts + [f"RT @a: {text}" for text in texts[::3]], label=["a", "b"] * 200, group=groups
    )
    assert list(rows["fold"][300:]) == list(rows["fold"][:300:3])
    assert (rows["fold"].nunique(), rows[:300].groupby("group")["fold"].nunique().max()) == (5, 1)


def test_only_the_group_that_holds_most_rows_comes_apart():
    groups = ["big"] * 300 + [f"g{n // 5}" for n in range(200)]
    rows, notes = folded(4, text=[f"post {n}" for n in range(500)], label=["a", "b"] * 250, group=groups)
    assert rows.groupby("group")["fold"].nunique().loc[lambda folds: folds > 1].index.tolist() == ["big"]
    assert rows["fold"].value_counts().max() < 130
    assert "divide 1 of the 41 groups" in notes


@pytest.mark.parametrize("language", ["eng", "hin", "iben"])
def test_trac_is_folded_by_thread(real_data, language):
    posts = pd.concat(read_split(f"trac2/{language}/a", split) for split in ("train", "dev"))
    rows, _ = folded(4, **posts.to_dict("list"))
    alone = rows[~pd.Series(copy_numbers(list(rows["text"]))).duplicated().to_numpy()]
    assert (rows["fold"].nunique(), alone.groupby("group")["fold"].nunique().max()) == (4, 1)


def test_too_few_rows_are_refused():
    with pytest.raises(UserError, match="too few rows for 20 folds"):
        folded(20, text=list("abcdefghijkl"), label=["a", "b"] * 6)


def test_dev_is_train_out_of_fold_unless_there_is_a_dev_file(tmp_path):
    train, dev = (
        tiny.write_table(tmp_path / f"{name}.csv", tiny.posts(90, len(name))) for name in ("train", "dev")
    )
    crossed, beside = (
        load_task(Source(train=train, folds=3)),
        load_task(Source(train=train, dev=dev, folds=3)),
    )
    assert (crossed.is_cross_fitted, beside.is_cross_fitted, crossed.folds, beside.folds) == (
        True,
        False,
        3,
        3,
    )
    parts = [crossed.for_fold(fold) for fold in range(3)]
    assert all(set(part.texts("train")).isdisjoint(part.texts("dev")) for part in parts)
    assert sorted(row for part in parts for row in part.splits["dev"]["id"]) == sorted(
        crossed.splits["train"]["id"]
    )
    assert beside.for_fold(0).texts("dev") == beside.texts("dev")
    assert crossed.fingerprint() != load_task(Source(train=train, folds=4)).fingerprint()
    assert not crossed.leaks("dev").any()

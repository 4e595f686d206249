import random
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.core.errors import UserError
from study.data.load import load_task
from study.data.settings import Source


def rows(start, count, threads=None):
    return [
        (f"post {n}", "ab"[n % 3 > 0], f"t{n % threads if threads else n // 4}")
        for n in range(start, start + count)
    ]


def loaded(folder, table, history=(), others=(), **keys):
    pd.DataFrame(table, columns=["text", "label", "thread"]).to_csv(folder / "posts.csv", index=False)
    return load_task(
        Source(train=folder / "posts.csv", **{"test_share": 0.2, "group": None} | keys), history, others
    )


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 1000),
    st.sampled_from([{}, {"group": "thread"}, {"folds": 3}]),
    st.sampled_from([None, 40]),
)
def test_a_test_row_stays_one_with_its_copies_and_group(tmp_path_factory, seed, keys, threads):
    folder, rng, table = tmp_path_factory.mktemp("weeks"), random.Random(seed), rows(0, 200, threads)
    history = [loaded(folder, table, **keys)]
    for week in (1, 2, 3):
        table = [(text, "a" if rng.random() < 0.05 else label, thread) for text, label, thread in table]
        table += rows(200 * week, 80, threads) + [
            (t.upper(), a, f"c{week}") for t, a, _ in rng.sample(table, 4)
        ]
        table = rng.sample(table, len(table) - 10)
        now = loaded(folder, table, history, **keys)
        assert not {post for data in history for post in data.posts["test"]} & {
            *now.posts["train"],
            *now.posts["dev"],
        }
        if "group" in keys:
            assert not set(history[0].splits["test"]["group"]) & set(now.splits["train"]["group"])
        assert 0.1 < len(now.splits["test"]) / len(table) < 0.4
        history.append(now)
        assert loaded(folder, table, history, **keys).fingerprint() == now.fingerprint()


@pytest.mark.parametrize(
    "keys", [{}, {"test_share": 0.3}, {"test_share": 0.1, "folds": 2}, {"dev_share": 0.3}]
)
def test_an_unchanged_table_keeps_the_test_rows_of_a_first_run(tmp_path, keys):
    table = rows(0, 100) + rows(0, 30)
    again, alone = loaded(tmp_path, table, [loaded(tmp_path, table)], **keys), loaded(tmp_path, table, **keys)
    assert again.posts["test"] == alone.posts["test"]
    assert "test_share" in keys or again.fingerprint() == alone.fingerprint()


def test_a_table_of_earlier_test_rows_is_refused(tmp_path):
    first = loaded(tmp_path, table := rows(0, 200))
    tested = [row for row in table if row[0] in first.posts["test"]]
    with pytest.raises(UserError, match="too little to train on"):
        loaded(tmp_path, tested, [first])


@pytest.mark.parametrize("label_map", ["A=x, b = y", {"a": "x", "b": ["y"]}])
def test_a_label_map_renames_a_files_labels(tmp_path, label_map):
    assert loaded(tmp_path, rows(0, 50), label_map=label_map).labels == ("x", "y")


@pytest.mark.parametrize(
    ("label_map", "message"),
    [("a", "write it as"), ("a=x,A=y", "mapped twice"), ("x=a|b", "label_map: a=x,b=x")],
)
def test_a_label_map_that_cannot_train(tmp_path, label_map, message):
    with pytest.raises((ValueError, UserError), match=message):
        loaded(tmp_path, rows(0, 50), label_map=label_map)


def with_ids(folder, table, history=(), name="id"):
    pd.DataFrame(table, columns=[name, "text", "label"]).to_csv(folder / "posts.csv", index=False)
    return load_task(Source(train=folder / "posts.csv", test_share=0.2), history)


@pytest.mark.parametrize("name", ["id", "comment_id"])
@pytest.mark.parametrize("edit", [lambda text: text.replace("'", "’"), lambda text: f"{text} (edited)"])
def test_an_edited_post_stays_in_test(tmp_path, edit, name):
    table = [(f"c{n}", f"it's {text}", label) for n, (text, label, _) in enumerate(rows(0, 200))]
    first = with_ids(tmp_path, table, name=name)
    edited = [(id, edit(text), label) for id, text, label in reversed(table)]
    assert set(with_ids(tmp_path, edited, [first], name).texts("test")) == set(map(edit, first.texts("test")))


def test_ids_that_are_only_positions_move_no_row(tmp_path):
    table = [(n, text, label) for n, (text, label, _) in enumerate(rows(0, 200))]
    first = with_ids(tmp_path, table)
    shifted = [(n, text, label) for n, (_, text, label) in enumerate(table[7:])]
    assert set(with_ids(tmp_path, shifted, [first]).texts("test")) <= set(first.texts("test"))


def wordy(start, count):
    return [(f"this is the {text}", label, thread) for text, label, thread in rows(start, count)]


def test_a_row_that_another_task_tested_on_stays_in_test(tmp_path):
    first = loaded(tmp_path, wordy(0, 200))
    second = loaded(tmp_path, wordy(0, 300)[::-1], others=[first])
    assert set(second.texts("test")) & {text for text, _, _ in wordy(0, 200)} == set(first.texts("test"))
    assert len(second.texts("test")) > len(first.texts("test"))


def test_an_unrelated_task_changes_no_split_and_neither_does_one_that_came_later(tmp_path):
    alone, stock = loaded(tmp_path, table := wordy(0, 200) + rows(0, 50)), rows(0, 50)
    unrelated, rival = loaded(tmp_path, wordy(500, 200) + stock), loaded(tmp_path, table[::-1])
    assert loaded(tmp_path, table, others=[unrelated]).fingerprint() == alone.fingerprint()
    assert loaded(tmp_path, table, [alone], [rival]).fingerprint() == alone.fingerprint()


@pytest.mark.parametrize("keys", [{}, {"folds": 3}])
def test_a_stored_split_that_separates_copies_keeps_its_rows_until_the_table_changes(tmp_path, keys):
    table = rows(0, 200)
    stored = loaded(tmp_path, table, **keys)
    copies = {f"post {n}": f"RT @ann: post {n - 100}" for n in range(100, 200)}
    stored = replace(stored, splits={name: each.replace(copies) for name, each in stored.splits.items()})
    table = [(copies.get(text, text), label, thread) for text, label, thread in table]
    again = loaded(tmp_path, table, [stored], **keys)
    assert again.fingerprint() == stored.fingerprint()
    assert again.leaks("test").any() and again.leaks("dev").any()
    grown = loaded(tmp_path, table + rows(200, 20), [stored], **keys)
    assert set(stored.texts("test")) < set(grown.texts("test"))
    assert not grown.leaks("test").any() and not grown.leaks("dev").any()


@pytest.mark.parametrize("keys", [{}, {"group": "thread"}])
def test_a_dev_of_one_fold_keeps_its_posts_as_the_table_grows(tmp_path, keys):
    keys, table = keys | {"folds": 4, "dev_folds": 1}, rows(0, 202)
    first = loaded(tmp_path, table, **keys)
    table += [*rows(202, 100), (first.texts("dev")[0].upper(), "a", "another")]
    second = loaded(tmp_path, random.Random(0).sample(table, len(table)), [first], **keys)
    assert set(second.posts["dev"]) & set(first.posts["train"]) == set(first.posts["dev"])
    assert 0.18 < len(second.splits["dev"]) / len(second.splits["train"]) < 0.32
    assert not second.leaks("dev").any()
    assert not keys.get("group") or second.splits["train"].groupby("group")["fold"].nunique().max() == 1

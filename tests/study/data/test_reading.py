"""Splits and labels, as real tables hold them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from pipelines.shipped import resolve
from study.core.errors import UserError
from study.data.labels.spellings import respell
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.settings import Source


def load(**keys):
    return load_task(Source(**keys))


def bare(path, *overrides):
    [task] = resolve(str(path), [*overrides, "launcher.device=cpu"]).spec.tasks.values()
    return load_task(task)


def labelled(cells, name="label"):
    return [["text", name], *([f"post number {n}", cell] for n, cell in enumerate(cells))]


def cells_in(path, **keys):
    return list(read_splits(Source(train=path, **keys)).splits["train"]["label"])


def sizes(data):
    return {split: len(data.splits[split]) for split in data.distinct_splits}


def marked(splits, name="split"):
    return [["text", "label", name], *([f"post {n}", "ab"[n // 5 % 2], splits[n % 5]] for n in range(100))]


@pytest.mark.parametrize("name", ["split", "Teil"])
def test_a_column_of_splits_is_honoured(write, name):
    path = write(marked(["train", "Training", "train ", "validation", "TEST"], name))
    for data in (load(train=path), load(train=path, split=name), bare(path)):
        assert sizes(data) == {"train": 60, "dev": 20, "test": 20}
        assert data.texts("test") == [f"post {n}" for n in range(4, 100, 5)]
    assert sizes(bare(path, "split=null")) == {"train": 84, "test": 16}


def test_what_a_column_of_splits_lacks_is_carved(write):
    assert sizes(load(train=write(marked(["train"] * 4 + ["test"])))) == {"train": 68, "dev": 12, "test": 20}
    assert set(sizes(bare(write(marked(["train"] * 4 + ["dev"]))))) == {"train", "dev", "test"}
    assert sizes(bare(write(marked(["train"] * 5)))) == {"train": 84, "test": 16}


@pytest.mark.parametrize(
    ("splits", "keys", "message"),
    [
        (["train", "train", "train", "test", "extra"], {}, 'row 6 has "extra" under "split"'),
        (["train", "train", "train", "test", ""], {}, 'row 6 has nothing under "split"'),
        (["treino", "treino", "treino", "dev", "test"], {}, 'row 2 has "treino" under "split"'),
        (["1", "1", "1", "2", "3"], {}, 'row 2 has "1" under "split"'),
        (["test"] * 5, {}, "marks no row as train"),
        (["train"] * 4 + ["test"], {"test": "posts.csv"}, "names a `test` file too"),
    ],
)
def test_a_column_of_splits_that_leaves_a_question(write, monkeypatch, splits, keys, message):
    monkeypatch.chdir((path := write(marked(splits))).parent)
    with pytest.raises(UserError, match=f"(?s){message}.*`split: null`"):
        load(train=path, **keys)


def test_edos_keeps_its_official_splits(real_data):
    data = bare(Path(os.environ["STUDY_DATA_DIR"], "edos/edos_labelled_aggregated.csv"), "label=label_sexist")
    assert sizes(data) == {"train": 14_000, "dev": 2000, "test": 4000}


@pytest.mark.parametrize("keys", [{}, {"folds": 4}])
@pytest.mark.parametrize("copy", ["{}", "RT @user7: {}", "{} https://t.co/x1", "So true. {}"])
def test_copies_are_on_one_side_from_the_first_run(write, keys, copy):
    rng = np.random.default_rng(0)
    posts = [(" ".join(f"w{n}" for n in rng.integers(5000, size=14)), "ab"[n % 3 > 0]) for n in range(300)]
    copies = [(copy.format(posts[at][0]), posts[at][1]) for at in rng.integers(300, size=200)]
    data = load(train=write([["text", "label"], *posts, *copies]), test_share=0.2, **keys)
    sides = {}
    for split in data.distinct_splits:
        for text, fold in zip(data.texts(split), data.splits[split].get("fold", [0] * 500), strict=False):
            sides.setdefault(text[text.index("w") :][:30], set()).add((split, fold))
    assert (len(sides), max(map(len, sides.values()))) == (300, 1)
    assert len(data.splits["test"]) == pytest.approx(100, abs=5)


def test_a_post_that_went_round_counts_once_and_a_stock_post_each_time(write):
    viral = [[f"RT @user{n}: you will never guess what happened", "a"] for n in range(5)]
    test = write([["text", "label"], *viral, *[["thanks", "b"]] * 3, ["post number 1", "b"]], "test.csv")
    repeats = load(train=write(labelled("ab" * 20)), test=test).repeats("test")
    assert repeats.tolist() == [False, True, True, True, True, False, False, False, True]


def test_a_post_that_fills_half_of_the_table_stays_in_train(write):
    rows = labelled("ab" * 100) + [["[deleted]", "a"]] * 200
    data = load(train=write(rows), test_share=0.15)
    assert "[deleted]" not in data.texts("test") + data.texts("dev")


def test_a_group_that_holds_most_rows_leaves_the_others_whole(write):
    rows = [[f"post {n}", "ab"[n % 2], "big" if n < 300 else f"t{n // 5}"] for n in range(500)]
    data = bare(write([["text", "label", "thread_id"], *rows]))
    train, test = data.splits["train"], data.splits["test"]
    assert not set(train["group"]) & set(test["group"])
    assert train[train["group"] != "big"].groupby("group")["fold"].nunique().max() == 1


def test_mostly_blank_labels_are_a_question(write):
    path = write(labelled([""] * 84 + ["offensive"] * 15 + ["hate"] * 11))
    with pytest.raises(UserError, match=r"(?s)no label in 84 of its 110 rows.*`blank_label: fine`.*: null`"):
        bare(path)
    assert bare(path, "blank_label=fine").labels == ("fine", "hate", "offensive")
    assert sum(sizes(bare(path, "blank_label=fine")).values()) == 110
    assert sum(sizes(bare(path, "blank_label=null")).values()) == 26


def test_blanks_beside_one_class_are_a_question_and_a_test_file_takes_the_answer(write):
    path = write(labelled(["", "spam", "spam"] * 20))
    with pytest.raises(UserError, match="`blank_label: fine`"):
        load(train=path)
    data = load(train=path, test=write(labelled(["", "spam"]), "test.csv"), blank_label="ham")
    assert list(data.splits["test"]["label"]) == ["ham", "spam"]


@pytest.mark.parametrize(
    ("cells", "read_as"),
    [
        (["[0, 1, 0]", "[1, 0, 1]", "[0, 0, 0]"], ['["1"]', '["0", "2"]', "[]"]),
        (["[0. 1. 0.]", "[1. 0. 1.]"], ['["1"]', '["0", "2"]']),
        (["[False  True]", "[ True  True]"], ['["1"]', '["0", "1"]']),
        (["[0, 1, 0]", "[1, 0, 0]"], ["1", "0"]),
        (["[0, 1]", "[1, 0]", "[0, 0]"], ['["1"]', '["0"]', "[]"]),
        (["[0 2]", "[1]", "[ 3 12]"], ['["0", "2"]', '["1"]', '["12", "3"]']),
        (["[0, 1]", "[1]", "[0]"], ['["0", "1"]', '["1"]', '["0"]']),
        (["['a' 'b c']", "('a',)", "{'a', 'd'}"], ['["a", "b c"]', '["a"]', '["a", "d"]']),
        (["[np.int64(0), np.int64(2)]", "[np.int64(1)]"], ['["0", "2"]', '["1"]']),
        (["[toxic, insult]", "[toxic]"], ['["insult", "toxic"]', '["toxic"]']),
    ],
)
def test_lists_in_label_cells(write, cells, read_as):
    assert cells_in(write(labelled(cells))) == read_as


@pytest.mark.parametrize("cell", ["[0.2, 0.8]", '["ok", "rude", "ok"]', "[0, 1, 0]"])
def test_scores_votes_and_flags_of_two_lengths_are_no_labels(write, cell):
    with pytest.raises(UserError, match="row 3 has scores or other details"):
        cells_in(write(labelled(["[1]", cell])))


def test_an_unknown_flag_is_a_gap(write):
    known = [{"billing": 1, "login": 1}, {"billing": 0, "login": 0}, {"billing": 1, "login": 0}]
    flags = [*known, {"billing": 0, "login": None}, {"billing": 1}]
    lines = "\n".join(json.dumps({"text": f"post number {n}", "cats": each}) for n, each in enumerate(flags))
    assert cells_in(write(lines, "a.jsonl")) == ['["billing", "login"]', "[]", '["billing"]', "", ""]
    only_ones = [json.dumps(dict.fromkeys(names, 1)) for names in (["a", "b"], ["a"])]
    assert cells_in(write(labelled(only_ones))) == ['["a", "b"]', '["a"]']


@pytest.mark.parametrize(
    "classes",
    [
        [["iyi", "İyi", "İYİ", "IYI"], ["kızgın", "KIZGIN", "Kızgın"]],
        [["sınır", "SINIR"], ["sinir", "SİNİR"]],
        [["alışveriş", "ALIŞVERİŞ", "ALIŞVERIŞ"], ["insult", "INSULT", "Insult"]],
    ],
)
def test_turkish_capitals(classes):
    counts = {spelling: 10 - rank for spellings in classes for rank, spelling in enumerate(spellings)}
    assert respell(counts, {}) == {spelling: each[0] for each in classes for spelling in each}


@pytest.mark.parametrize("placeholder", ["-1", "-1.0", "?"])
def test_test_labels_that_are_all_a_placeholder_are_none(write, placeholder):
    test = write(labelled([placeholder] * 20), "test.csv")
    assert not load(train=write(labelled("01" * 20)), test=test).is_labelled("test")


def test_a_placeholder_that_is_also_a_class_is_a_label_with_a_warning(write):
    data = load(train=write(labelled(["-1", "1"] * 20)), test=write(labelled(["-1"] * 20), "test.csv"))
    assert data.is_labelled("test") and 'Every test label is "-1"' in data.warnings[0]


def test_posts_that_were_saved_garbled_get_a_warning(write):
    rows = labelled("ab" * 20)
    rows[3][0] = "itâ€™s a cafÃ©"
    assert "garbled in 1 post, the first at posts.csv, row 4" in load(train=write(rows)).warnings[0]

"""Several labels and pairs, as files hold them."""

import json

import numpy as np
import pytest

from pipelines.shipped import resolve
from study.core.errors import UserError
from study.data.load import load_task
from study.data.settings import Source
from study.text import pairs

NAMES = ["insult", "threat", "toxic"]
SETS = [["toxic"], ["insult", "toxic"], [], ["insult"], ["threat"], [], ["threat", "toxic"], ["toxic"]] * 5
MATRIX = [[name in names for name in NAMES] for names in SETS]


def in_cells(write_cell):
    return [["text", "label"], *([f"post number {n}", write_cell(names)] for n, names in enumerate(SETS))]


def in_columns(yes, no):
    rows = ([f"post number {n}", *(yes if flag else no for flag in row)] for n, row in enumerate(MATRIX))
    return [["text", *NAMES], *rows]


def load(**keys):
    return load_task(Source.model_validate(keys))


@pytest.mark.parametrize(
    "rows",
    [
        in_cells(",".join),
        in_cells("; ".join),
        in_cells(lambda names: "|".join(reversed(names))),
        in_cells(json.dumps),
        in_cells(repr),
        in_cells(lambda names: json.dumps({name: float(name in names) for name in NAMES})),
        in_columns("1", "0"),
        in_columns("1.0", "0.0"),
        in_columns("1.00E+00", "0,0"),
        in_columns("TRUE", "FALSE"),
        in_columns("x", ""),
    ],
)
def test_a_bare_table_is_recognised_in_every_shape(write, rows):
    [task] = resolve(str(write(rows)), ["test_share=0", "launcher.device=cpu"]).spec.tasks.values()
    data = load_task(task)
    assert data.labels == tuple(NAMES)
    np.testing.assert_array_equal(data.targets("train"), MATRIX)
    assert any("Of 40 rows, 10 have several and 10 have none" in note for note in data.notes)


def test_numbers_with_commas_are_labels_unless_the_user_says_otherwise(write):
    path = str(write(in_cells(lambda names: ",".join(str(NAMES.index(name) + 2) for name in names))))
    for overrides, labels in (([], "2 3 4"), (["label_separator=null"], "2 2,4 3 3,4 4")):
        [task] = resolve(path, [*overrides, "launcher.device=cpu"]).spec.tasks.values()
        assert load_task(task).labels == tuple(labels.split())


def test_a_spec_that_names_no_separator_keeps_its_classes_and_is_told_the_key(write):
    data = load(train=write(in_cells("|".join)))
    assert "insult|toxic" in data.labels and any("`label_separator: '|'`" in each for each in data.warnings)


def test_a_rare_label_reaches_every_fold(write):
    rows = in_cells(",".join)
    for row in rows[1:6]:
        row[1] += ",rare"
    data = load(train=write(rows), label_separator=",", folds=5)
    has_it = data.targets("train")[:, data.labels.index("rare")] == 1
    assert sorted(data.splits["train"]["fold"][has_it]) == [0, 1, 2, 3, 4]


def test_each_label_of_a_set_is_respelt_and_mapped(write):
    rows = in_cells(",".join)
    rows[2][1] = "Insult, TOXIC"
    data = load(train=write(rows), label_separator=",", label_map="threat=insult", folds=2)
    assert data.labels == ("insult", "toxic") and list(data.targets("train")[1]) == [1, 1]


def test_a_gap_among_written_zeros_leaves_the_row_out_and_another_value_is_named(write):
    rows = in_columns("1", "0")
    rows[3][2] = ""
    assert len(load(train=write(rows), labels=NAMES, folds=2).splits["train"]) == 39
    rows[3][2] = "-1"
    with pytest.raises(UserError, match='row 4 has "-1" under "threat"'):
        load(train=write(rows), labels=NAMES)
    with pytest.raises(UserError, match='row 4 has "-1" under "threat"'):
        resolve(str(write(rows)))


@pytest.mark.parametrize("keys", [{"labels": NAMES}, {"label_separator": ","}])
def test_a_test_file_without_labels_is_not_one_with_empty_sets(write, keys):
    rows = in_columns("1", "0") if "labels" in keys else in_cells(",".join)
    blank = [rows[0], *([row[0], *[""] * len(row[1:])] for row in rows[1:])]
    for test in (blank, [row[:1] for row in rows]):
        assert not load(train=write(rows), test=write(test, "test.csv"), **keys).is_labelled("test")


def test_several_labels_in_dev_alone_are_an_error(write, posts):
    with pytest.raises(UserError, match=r"dev\.csv, row 3 has several labels"):
        load(train=write(posts), dev=write(in_cells(json.dumps), "dev.csv"))


def test_a_parent_is_read_if_it_is_named_and_pointed_out_if_not(write, posts):
    rows = [[*posts[0], "parent_text"], *([*row, f"what came before{pairs.JOINT}"] for row in posts[1:])]
    assert any("`text: [parent_text, text]`" in note for note in load(train=write(rows)).notes)
    data = load(train=write(rows), text=["parent_text", "text"], folds=2)
    assert data.text_columns == ("parent_text", "text")
    assert pairs.parts(data.texts("train")[0]) == ["what came before ", "post number 0"]

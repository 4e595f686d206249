import json
import re

import pandas as pd
import pytest
from pydantic import ValidationError

from study.core.errors import UserError
from study.data import checks
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.settings import Source


def load(**keys):
    return load_task(Source(**keys))


def counts(task):
    return {split: rows["label"].value_counts().to_dict() for split, rows in task.splits.items()}


def noted(task, words):
    return any(words in note for note in (*task.notes, *task.warnings))


def test_dev_and_test_are_carved_from_train(write, posts):
    task = load(train=write(posts), dev_share=0.1, test_share=0.2, group=None)
    assert task.labels == ("civil", "rude")
    assert counts(task) == {
        "train": {"civil": 21, "rude": 7},
        "dev": {"civil": 3, "rude": 1},
        "test": {"civil": 6, "rude": 2},
    }
    assert sorted(pd.concat(task.splits.values())["id"]) == sorted(row[0] for row in posts[1:])


def test_the_carving_never_changes(write, posts):
    """Finished members are keyed by these rows."""
    assert list(load(train=write(posts), group=None).splits["dev"]["id"]) == [
        "p13",
        "p27",
        "p32",
        "p36",
        "p38",
        "p39",
    ]


def test_groups_stay_on_one_side(write, posts):
    task = load(train=write(posts), group="thread", slices="thread")
    train, dev = task.splits["train"], task.splits["dev"]
    assert list(train.columns) == ["id", "text", "label", "group", "slice:thread"]
    assert not set(train["group"]) & set(dev["group"])
    assert noted(task, "in whole groups")


def test_columns_by_name_in_any_case_by_position_or_inferred(write, posts):
    clean = load(train=write(posts)).fingerprint()
    renamed = write([[" ID", "Body ", "Verdict", "thread"], *posts[1:]], "renamed.csv")
    indexed = write([["", *posts[0]], *([n, *row] for n, row in enumerate(posts[1:]))], "indexed.csv")
    bare = write(posts[1:], "bare.csv")
    assert load(train=renamed, text="body", label="verdict", id="id").fingerprint() == clean
    assert load(train=bare, header=False, id=1, text=2, label=3, group=4).fingerprint() == clean
    assert load(train=indexed).fingerprint() == load(train=renamed).fingerprint() == clean
    assert load(train=renamed).columns == {
        "text": ("Body",),
        "label": ("Verdict",),
        "id": ("ID",),
        "group": ("thread",),
    }


@pytest.mark.parametrize("spelling", ["RUDE", " rude ", "rude.", "ｒｕｄｅ", "rude\u200b"])
def test_labels_typed_differently_are_one(write, posts, spelling):
    clean = load(train=write(posts)).fingerprint()
    posts[1][2] = spelling
    task = load(train=write(posts))
    assert task.fingerprint() == clean
    assert noted(task, f'"{spelling}" as "rude"')


def test_labels_that_pandas_turned_into_floats(write, posts):
    train = write([["text", "label"], *([row[1], int(row[2] == "rude")] for row in posts[1:])])
    task = load(train=train, dev=write("text,label\na b,1.0\nc d,0.0\n", "dev.csv"))
    assert task.targets("dev").tolist() == [1, 0]


def test_rows_without_text_or_label_are_counted(write, posts):
    source = Source(train=write([*posts, ["", " ", "rude", ""], ["Total", "", "", ""], ["x", "hi", "", ""]]))
    task = load_task(source)
    assert len(read_splits(source).splits["train"]) == 43
    assert sum(map(len, task.splits.values())) == 40
    assert noted(task, "2 rows without text, the first at posts.csv, row 42")
    assert noted(task, "1 row without label, the first at posts.csv, row 44")


def test_an_id_column_with_repeats_is_an_error_only_when_named(write, posts):
    path = write([*posts, posts[3]])
    assert load(train=path).splits["train"]["id"].str.fullmatch(r"train-\d+").all()
    with pytest.raises(UserError, match=r'posts\.csv, row 42 repeats the id "p2" of row 4'):
        load(train=path, id="id")


def test_sources_with_their_own_columns_are_joined(write, posts):
    other = write("RUDE;p0;go away\nspam;p1;buy this\n", "other.csv")
    part = {"path": other, "header": False, "label": 1, "id": 2, "text": 3}
    task = load(train=[write(posts), part], dev=write(posts[:5], "dev.csv"), group="thread")
    assert task.splits["train"].tail(2)[["id", "text", "label"]].to_numpy().tolist() == [
        ["2:p0", "go away", "rude"],
        ["2:p1", "buy this", "spam"],
    ]
    assert task.splits["train"]["group"].nunique() == 12
    assert noted(task, "posts.csv (40 rows), other.csv (2 rows)")


def test_test_labels_decide_nothing(write, posts):
    train = write(posts)
    tests = [
        [["text", "label"], *([f"new {n}", "RUDE"] for n in range(50))],
        [["text", "label"], *([f"new {n}", ""] for n in range(50))],
        [["text", "board"], *([f"new {n}", n % 2] for n in range(50))],
    ]
    tasks = [load(train=train, test=write(rows, "test.csv"), label="label") for rows in tests]
    assert len({task.fingerprint() for task in tasks}) == 1
    assert [task.is_labelled("test") for task in tasks] == [True, False, False]
    assert tasks[0].labels == ("civil", "rude")
    assert set(tasks[0].targets("test")) == {1}


@pytest.mark.parametrize(
    ("split", "content", "message"),
    [
        ("dev", "text,label\na,rude\nb,spam\n", 'other.csv, row 3 has the label "spam", which no training'),
        ("test", "text,label\na,spam\n", 'other.csv, row 2 has the label "spam"'),
        ("test", "text,label\na,rude\nb,\nc,civil\n", "other.csv, row 3 has no label"),
        ("dev", "text,label\na,\n", "other.csv has no row with a label"),
        ("train", "text,label\n", "other.csv has a header but no rows"),
        ("train", "text,label\n" + "a,x\n" * 20, 'other.csv has only one class, "x"'),
        ("train", "text,label\n" + "a,x\nb,y\n" * 3, "other.csv has too few rows to set a dev split aside"),
        ("train", "text,label\n" + "".join(f"a,{n}\n" for n in range(30)), "look like ids"),
        ("train", "text,label\n" + "".join(f"a,{n // 3}\n" for n in range(1503)), "501 classes, past the"),
    ],
    ids=range(9),
)
def test_rows_that_cannot_be_used(write, posts, split, content, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(**{"train": write(posts)} | {split: write(content, "other.csv")})


def test_a_missing_column_lists_the_others(write):
    with pytest.raises(UserError) as error:
        load(train=write("id,body,verdict\n1,a b,x\n"), label="label")
    assert str(error.value) == (
        'posts.csv has no column "label". Its columns are: id, body, verdict.\n'
        "Name the right one with `label: verdict`."
    )


def test_a_post_past_the_limit(write, posts):
    posts[2][1] = "a" * (checks.LONGEST_POST + 1)
    with pytest.raises(UserError, match="row 3: the post has 1,000,001 characters"):
        load(train=write(posts))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "a task needs rows"),
        ({"dataset": "olid/d"}, 'no dataset "olid/d"'),
        ({"dataset": "olid/a", "dev_share": 0.2}, "`dev_share` can't go with it"),
        ({"dataset": "olid/a", "solid": {"path": "a.tsv"}}, "`solid` goes with"),
        ({"train": "a.csv", "test": "olid/a"}, "must be files"),
        ({"train": [{"text": "body"}]}, "either `path` or `dataset`"),
        ({"train": "a.csv", "text": 0}, "counted from 1"),
        ({"train": "a.csv", "encoding": "klingon"}, "no encoding"),
        ({"train": "a.csv", "separator": ";;"}, "one character"),
    ],
)
def test_wrong_settings(keys, message):
    with pytest.raises(ValidationError, match=message):
        Source(**keys)


def test_settings_survive_being_written_out(tmp_path):
    keys = {"train": ["a.csv", "olid/a", {"path": "b.csv", "text": 2, "label": "2"}], "separator": "tab"}
    source = Source.model_validate(keys, context=tmp_path)
    assert (source.train[0].path, source.train[1].dataset) == (tmp_path / "a.csv", "olid/a")
    assert Source.model_validate_json(source.model_dump_json()) == source


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("key", "form"),
    [
        ("label", lambda label: [label] * bool(label)),
        ("accept", lambda label: [label] * bool(label)),
        ("cats", lambda label: {name: float(name == label) for name in ("civil", "rude")}),
        ("label", lambda label: {name: name == label for name in ("civil", "rude")}),
    ],
)
def test_labels_from_an_annotation_tool(write, posts, tmp_path, key, form):
    rows = [*posts[1:], ["x", "not seen yet", "", "t0"]]
    records = [{"id": id, "text": text, key: form(label), "by": by} for id, text, label, by in rows]
    pd.DataFrame(records).to_csv(tmp_path / "pandas.csv", index=False)
    pd.DataFrame(records).to_parquet(tmp_path / "posts.parquet")
    clean = load(train=write(posts), group=None).fingerprint()
    for path in (write(as_lines(records), "a.jsonl"), tmp_path / "pandas.csv", tmp_path / "posts.parquet"):
        task = load(train=path)
        assert task.fingerprint() == clean
        assert noted(task, "1 row without label")


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ('{"civil": 0.7, "rude": 0.3}', "scores or other details"),
        ('[[0, 4, "rude"]]', "scores or other details"),
    ],
)
def test_a_cell_that_is_not_one_label(write, posts, label, message):
    posts[2][2] = label
    with pytest.raises(UserError, match=f"posts.csv, row 3 has {message}"):
        load(train=write(posts))


def test_brackets_alone_make_no_list(write, posts):
    posts[2][2] = "[deleted]"
    assert "[deleted]" in load(train=write(posts)).labels


def test_rejected_and_ignored_rows_are_left_out(write, posts):
    records = [
        {"id": id, "text": text, "label": label, "answer": "accept"} for id, text, label, _ in posts[1:]
    ]
    declined = [records[0] | {"label": "civil", "answer": answer} for answer in ("Reject.", "ignore")]
    records[1]["answer"] = "unsure"
    task = load(train=write(as_lines(records + declined), "posts.jsonl"))
    assert task.fingerprint() == load(train=write(posts), group=None).fingerprint()
    assert noted(task, 'left out 2 rows whose "answer" is reject or ignore, the first at row 41')
    with pytest.raises(UserError, match='only rows whose "answer" is reject or ignore'):
        load(train=write(as_lines(declined), "posts.jsonl"))


def test_answers_that_are_the_labels_or_are_free_text_leave_out_nothing(write, posts):
    rows = [[text, label, "accept" if label == "rude" else "reject"] for _, text, label, _ in posts[1:]]
    header = ["text", "label", "answer"]
    assert load(train=write([header, *rows]), label="answer").labels == ("accept", "reject")
    free = [[text, label, f"because of {text}"] for text, label, _ in rows]
    assert not noted(load(train=write([header, *free, ["and this?", "rude", "ignore"]])), "left out")


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([f"{n / 24:.4g}" for n in range(25)], "scores"),
        ([f"{n}%" for n in range(25)], "scores"),
        ([f"0,{n}3" for n in range(25)], "scores, or like several labels in one cell"),
        ([*"0123456", *(f"{a},{b}" for b in range(7) for a in range(b))], "several labels in one cell"),
        (["hate speech", *(f"hate speech; {word}" for word in "abcdefghijkl")], "several labels in one cell"),
    ],
)
def test_labels_that_are_no_classes(write, labels, kind):
    def table(labels, times):
        return write([["text", "label"], *([f"post {n}", label] for n, label in enumerate(labels * times))])

    with pytest.raises(UserError, match=f"The labels of posts.csv look like {kind}: "):
        load(train=table(labels, 3))
    assert noted(load(train=table(labels, 12)), f"look like {kind}: ")


@pytest.mark.parametrize(
    "labels", [["1.0", "2.0", "-1"], ["rude", "not rude"], ["hate, aimed", "hate, vague"]]
)
def test_classes_that_only_resemble_those(write, labels):
    task = load(train=write([["text", "label"], *([f"post {n}", x] for n, x in enumerate(labels * 10))]))
    assert task.labels == tuple(sorted(labels))
    assert not noted(task, "look like")


@pytest.mark.parametrize("label", [None, 2024, "2024"])
@pytest.mark.parametrize("classes", [("no", "yes"), ("0", "1")])
def test_a_column_named_by_a_number(write, label, classes):
    rows = [[f"Beitrag Nummer {n}", classes[n % 2]] for n in range(20)]
    assert load(train=write([["Kommentar", "2024"], *rows]), label=label).labels == classes


def test_advice_names_a_column_in_a_way_that_works(write):
    path = write([["text", "0", "1"], *([f"post {n}", "ab"[n % 2], "cd"[n % 2]] for n in range(20))])
    with pytest.raises(UserError, match="`label: 2`"):
        load(train=path)
    assert load(train=path, label=2).labels == ("a", "b")


def test_nested_json_is_not_taken_for_the_post(write, posts):
    rows = [[json.dumps({"text": text}), label] for _, text, label, _ in posts[1:]]
    with pytest.raises(UserError, match="these hold nested JSON"):
        load(train=write([["data", "label"], *rows]))

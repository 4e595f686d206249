"""Keyed and nested JSON, archives and folders give the rows of the plain table."""

import gzip
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from study.core.errors import UserError
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.settings import Layout, Source
from study.data.tables import archives
from study.data.tables.table import read_table

POSTS = [(f"a post about thing number {n}", "civil" if n % 3 else "rude") for n in range(30)]
SPLITS = {"train": POSTS[:18], "dev": POSTS[18:24], "test": POSTS[24:]}
RECORDS = [{"text": text, "label": label} for text, label in POSTS]
FRAME = pd.DataFrame(RECORDS)


def splits(path, **keys):
    found = read_splits(Source(train=path, **keys)).splits
    return {name: sorted(zip(rows["text"], rows["label"], strict=True)) for name, rows in found.items()}


def in_order(parts):
    return {name: sorted(rows) for name, rows in parts.items()}


def as_csv(rows):
    return pd.DataFrame(rows, columns=["text", "label"]).to_csv(index=False)


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


@pytest.mark.parametrize(
    "document",
    [
        {f"k{n}": record for n, record in enumerate(RECORDS)},
        {"data": {str(n): record for n, record in enumerate(RECORDS)}},
        {str(n): {"data": record} for n, record in enumerate(RECORDS)},
        FRAME.to_dict(),
        FRAME.to_dict("list"),
        POSTS,
        [["text", "label"], *POSTS],
        [{"data": {"post": {"words": text}}, "label": label} for text, label in POSTS],
        [{"text": text, "meta": {"label": label, "seen": 1}} for text, label in POSTS],
    ],
)
def test_each_layout_of_json_gives_the_same_rows(write, document):
    assert splits(write(json.dumps(document), "posts.json")) == {"train": sorted(POSTS)}


def test_keys_become_ids_and_may_not_repeat(write):
    table = read_table(write('{"7": {"text": "a b"}, "x9": {"text": "c d"}}', "posts.json"))
    assert table.to_dict("list") == {"id": ["7", "x9"], "text": ["a b", "c d"]}
    with pytest.raises(UserError, match='repeats the key "7"'):
        read_table(write('{"7": {"text": "a b"}, "7": {"text": "c d"}}', "posts.json"))


def test_a_nested_key_is_opened_when_it_is_named_and_otherwise_stays_whole(write):
    lines = (json.dumps({"text": text, "by": {"mood": {"final": label}}}) for text, label in POSTS)
    path = write("\n".join(lines), "posts.jsonl")
    assert list(read_table(path)) == ["text", "by"]
    assert splits(path, label="by.mood.final") == {"train": sorted(POSTS)}


def test_json_keyed_by_split(write):
    document = {"val": SPLITS["dev"], "train": POSTS[:12], "test": SPLITS["test"], "more_train": POSTS[12:18]}
    path = write(json.dumps(document | {"spare": POSTS, "version": 2}), "posts.json")
    assert splits(path) == in_order(SPLITS)
    assert any('not read: "spare"' in note for note in read_table(path).attrs["notes"])
    assert splits(path, sheet="val") == {"train": sorted(SPLITS["dev"])}


def test_two_arrays_that_are_no_splits_need_a_choice(write):
    path = write(json.dumps({"may": RECORDS[:10], "june": RECORDS[10:]}), "posts.json")
    with pytest.raises(UserError, match="`sheet: may`"):
        read_table(path)
    assert len(read_table(path, Layout(sheet="june"))) == 20


def test_clinc_is_read_as_it_is_published(real_data):
    task = load_task(Source(train=Path(os.environ["STUDY_DATA_DIR"], "clinc/data_full.json")))
    assert {name: len(rows) for name, rows in task.splits.items()} == {
        "train": 15100,
        "dev": 3100,
        "test": 5500,
    }
    assert len(task.labels) == 151


def test_a_table_in_gzip_or_zip(write, tmp_path):
    content = as_csv(POSTS).encode("utf-16")
    with zipfile.ZipFile(tmp_path / "export", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("week 1/posts.csv", content)
        archive.writestr("__MACOSX/week 1/._posts.csv", b"\0\5")
    for path in (write(gzip.compress(content), "posts.csv.gz"), tmp_path / "export"):
        assert splits(path) == {"train": sorted(POSTS)}


def test_an_archive_is_held_to_the_limit_as_it_unpacks(write, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_TABLE", 10_000)
    content = b"text\n" + b"a post\n" * 2000
    with zipfile.ZipFile(tmp_path / "posts.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("posts.csv", content)
    for path in (write(gzip.compress(content), "posts.csv.gz"), tmp_path / "posts.zip"):
        with pytest.raises(UserError, match="unpacks to more than the limit"):
            read_table(path)


def test_archives_that_are_not_read_say_why(write, tmp_path):
    packed = gzip.compress(as_csv(POSTS).encode())
    with tarfile.open(tmp_path / "posts.tar.gz", "w:gz") as archive:
        archive.add(write(as_csv(POSTS)), "posts.csv")
    for path, message in {
        write(packed[:-12], "cut.csv.gz"): "not a whole archive",
        write(gzip.compress(packed), "twice.gz"): "holds another archive",
        write(b"PK\3\4 cut short", "posts.zip"): "not a whole archive",
        tmp_path / "posts.tar.gz": "is a tar archive",
    }.items():
        with pytest.raises(UserError, match=message):
            read_table(path)


def test_a_folder_of_splits_alone_or_zipped(tmp_path):
    files = {"eng_train.csv": as_csv(SPLITS["train"]), "README.md": "# Posts", ".DS_Store": "x"}
    files["valid.tsv"] = pd.DataFrame(SPLITS["dev"], columns=["Text", "Label"]).to_csv(sep="\t", index=False)
    files["test.jsonl"] = "\n".join(map(json.dumps, RECORDS[24:]))
    folder = folder_of(tmp_path / "data", files)
    zipped = Path(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "data"))
    assert splits(folder) == splits(zipped) == in_order(SPLITS)
    assert splits(zipped, sheet="test") == {"train": sorted(SPLITS["test"])}


def test_a_test_file_in_a_folder_may_lack_labels(tmp_path):
    files = {"train.csv": as_csv(POSTS[:24]), "test.csv": FRAME[24:][["text"]].to_csv(index=False)}
    task = load_task(Source(train=folder_of(tmp_path, files)))
    assert len(task.splits["test"]) == 6 and not task.is_labelled("test")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"test_labels.csv": "id,label\n1,rude\n"}, "several tables that could be its test split"),
        ({"dev.csv": "text,label\n"}, "dev.csv has a header but no rows"),
        ({"dev.csv": "tweet,class\nhello there,rude\n"}, "dev.csv has the columns tweet, class"),
    ],
)
def test_a_folder_whose_files_do_not_fit_together(tmp_path, more, message):
    with pytest.raises(UserError, match=message):
        read_table(folder_of(tmp_path, {"train.csv": as_csv(POSTS), "test.csv": as_csv(POSTS)} | more))


def test_a_file_or_a_subfolder_for_each_class(tmp_path):
    lines = {f"{name}.txt": "\n".join(FRAME["text"][FRAME["label"].eq(name)]) for name in ("civil", "rude")}
    folder = folder_of(tmp_path / "lines", lines)
    assert splits(folder) == splits(folder, text="text", label="file") == {"train": sorted(POSTS)}
    files = {
        f"{split}/{label}/{n}.txt": f"{text}\n"
        for split, rows in SPLITS.items()
        for n, (text, label) in enumerate(rows)
    }
    assert splits(folder_of(tmp_path / "tree", files)) == in_order(SPLITS)


def test_files_with_labels_of_their_own_are_not_labelled_by_their_names(tmp_path):
    months = {"may.csv": as_csv(POSTS[:15]), "june.csv": as_csv(POSTS[15:])}
    assert splits(folder_of(tmp_path / "a", months)) == {"train": sorted(POSTS)}
    unfamiliar = {name: content.replace("label", "mood") for name, content in months.items()}
    with pytest.raises(UserError, match="`label: mood` or `label: file`"):
        splits(folder_of(tmp_path / "b", unfamiliar))


@pytest.mark.parametrize("names", [("train1", "train2", "test"), ("train2018", "train2019", "test2018")])
def test_numbers_in_the_names_of_splits(tmp_path, names):
    parts = dict(zip(names, (POSTS[:12], POSTS[12:24], POSTS[24:]), strict=True))
    folder = folder_of(tmp_path, {f"{name}.csv": as_csv(rows) for name, rows in parts.items()})
    assert splits(folder) == in_order({"train": POSTS[:24], "test": POSTS[24:]})


@pytest.mark.parametrize(("one", "other"), [("data", "test"), ("train", "eval"), ("posts", "Holdout_2")])
def test_a_file_that_may_be_held_out_is_never_merged(tmp_path, one, other):
    folder = folder_of(tmp_path, {f"{one}.csv": as_csv(POSTS[:24]), f"{other}.csv": as_csv(POSTS[24:])})
    with pytest.raises(UserError, match=f"(?s){other}.csv may be held out.*`sheet: {one}.csv`"):
        splits(folder)
    assert splits(folder, sheet=f"{one}.csv") == {"train": sorted(POSTS[:24])}


def test_a_training_file_may_not_hide_test_rows(tmp_path):
    own = FRAME.assign(split=["train", "test"] * 15).to_csv(index=False)
    with pytest.raises(UserError, match=r"train\.csv has test rows of its own"):
        splits(folder_of(tmp_path, {"train.csv": own, "dev.csv": as_csv(POSTS)}))


@pytest.mark.parametrize("name", ["license", "test"])
def test_a_class_may_have_any_name(tmp_path, name):
    lines = "\n".join(FRAME["text"])
    for kind, form in {"files": "{}.txt", "folders": "{}/{}.txt"}.items():
        files = {form.format(each, n): lines for each in ("bug", "billing", name) for n in range(2)}
        folder = folder_of(tmp_path / kind, files)
        assert {label for _, label in splits(folder)["train"]} == {"bug", "billing", name}


@pytest.mark.parametrize("terms", ["For research only.", "Copyright (c) 2020\n" + "Some terms.\n" * 20])
def test_a_licence_is_no_class(tmp_path, terms):
    folder = folder_of(tmp_path, {"a.txt": "one post", "b.txt": "another post", "license.txt": terms})
    assert {label for _, label in splits(folder)["train"]} == {"a", "b"}
    assert any("were not read: license.txt" in note for note in read_table(folder).attrs["notes"])


def zip_of(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return path


def test_a_mac_does_not_say_that_its_names_are_utf_8(tmp_path):
    path = zip_of(tmp_path / "posts.zip", [("AAAAAAA/1.txt", "a nice one"), ("BBBBBB/2.txt", "a bad one")])
    content = path.read_bytes().replace(b"AAAAAAA", "scho\u0308n".encode())
    path.write_bytes(content.replace(b"BBBBBB", "糟糕".encode()))
    assert list(read_table(path)["folder"]) == ["sch\u00f6n", "糟糕"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("again", ["posts.csv", "./posts.csv", "../posts.csv"])
def test_two_entries_of_one_name_are_refused(tmp_path, again):
    path = zip_of(tmp_path / "posts.zip", [("posts.csv", as_csv(POSTS)), (again, as_csv(POSTS[:9]))])
    with pytest.raises(UserError, match=r"holds posts\.csv more than once"):
        read_table(path)


def test_pictures_and_prose_beside_a_table_are_left_out(tmp_path):
    picture = b"\x89PNG\r\n\x1a\n\0"
    others = [("chart.png", picture), ("plots/a.PNG", picture), ("Schema.txt", "text is the post\nand so on")]
    path = zip_of(tmp_path / "posts.zip", [("posts.csv", as_csv(POSTS)), *others])
    assert splits(path) == {"train": sorted(POSTS)}
    notes = " ".join(read_table(path).attrs["notes"])
    assert "not read: chart.png, plots" in notes and "not read: Schema.txt" in notes


def test_sheets_that_are_named_after_splits(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "posts.xlsx") as book:
        FRAME[24:].to_excel(book, sheet_name="Test", index=False)
        FRAME[:24].to_excel(book, sheet_name="train", index=False)
        FRAME.to_excel(book, sheet_name="notes", index=False)
    assert splits(path) == in_order({"train": POSTS[:24], "test": POSTS[24:]})
    assert any("not read: notes" in note for note in read_table(path).attrs["notes"])
    assert splits(path, sheet="Test") == {"train": sorted(POSTS[24:])}


def test_a_merged_label_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Week 1"], [], ["text", "label"], *POSTS]:
        book.active.append(row)
    for cells in ["A1:B2", *(f"B{row}:B{row + 1}" for row in range(5, 34, 3))]:
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "posts.xlsx")
    assert splits(path) == {"train": sorted(POSTS)}

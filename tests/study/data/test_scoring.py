import pytest

from study.data.scoring import labelled_rows
from study.data.settings import Columns


@pytest.mark.parametrize(
    ("column", "ids"), [("id", ["a", "c"]), ("comment_id", ["a", "c"]), ("note", ["row 2", "row 4"])]
)
def test_a_scored_row_is_named_so_that_it_can_be_found_in_its_file(tmp_path, column, ids):
    file = tmp_path / "labelled.csv"
    file.write_text(f"{column},text,label\na,Thank you,calm\nb,No label yet,\nc,Get lost,rude\n")
    rows, _ = labelled_rows(file, Columns(), ["calm", "rude"], None, ["text"])
    assert list(rows["id"]) == ids


def test_a_files_own_ids_are_kept_even_if_they_look_made_up(tmp_path):
    file = tmp_path / "labelled.csv"
    file.write_text("id,text,label\ntrain-7,Thank you,calm\ntrain-9,Get lost,rude\n")
    rows, _ = labelled_rows(file, Columns(), ["calm", "rude"], None, ["text"])
    assert list(rows["id"]) == ["train-7", "train-9"]


def test_a_model_reads_the_columns_that_it_was_trained_on(tmp_path):
    file = tmp_path / "labelled.csv"
    file.write_text("Subject,body,queue,label,split\nHello,Thank you so much,calm,x,test\n")
    rows, _ = labelled_rows(
        file, Columns(), ["calm"], None, ["text"], {"text": ["subject"], "label": ["queue"]}
    )
    assert rows[["text", "label"]].to_numpy().tolist() == [["Hello", "calm"]]

import json

import pandas as pd
import pytest

from study.core.errors import UserError
from study.server.errors import ContentTypeError
from study.server.limits import Limits
from study.server.tables import CSV, JSON, PARQUET, TableReader
from study.text import pairs

LIMITS = Limits(bytes=2000, rows=30, characters=100)
POSTS = ["you fool", " ", "", "NA", "null", "007", 'alas,\r\n"tears"', "awful fool, the soup", "तुम 😡\x00"]


def sent(request):
    return json.dumps(request).encode(), f"{JSON}; charset=UTF-8"


def split(table):
    return {"dataframe_split": table.to_dict("split")}


FORMS = {
    "records": lambda table: sent({"dataframe_records": table.to_dict("records")}),
    "split": lambda table: sent(split(table)),
    "columns": lambda table: sent({"inputs": table.to_dict("list")}),
    "instances": lambda table: sent({"instances": table.to_dict("records")}),
    "csv": lambda table: (table.to_csv().encode(), CSV),
    "excel-csv": lambda table: (table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"), CSV),
    "parquet": lambda table: (table.to_parquet(), PARQUET),
    **{
        key: lambda table, key=key: sent({"inputs": table.to_dict("list"), key: "x"})
        for key in ("params", "signature_name", "prompt", "input", "messages")
    },
}


def read(body, kind, columns=("text",)):
    return TableReader(columns, LIMITS).read(body, kind).posts


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_its_ids_as_they_were_sent(form):
    def ids(given):
        table = pd.DataFrame({"id": given, "text": "x"})
        return TableReader(["text"], LIMITS).read(*FORMS[form](table)).ids

    assert ids(["007", "a"]) == ["007", "a"]
    assert ids([7, 2**60]) == (["7", str(2**60)] if "csv" in form else [7, 2**60])


def test_an_id_that_cannot_be_echoed_costs_no_answer():
    for table in ({"text": ["a", "b"], "id": [1]}, [{"text": "a", "id": {}}, {"text": "b", "id": None}]):
        assert TableReader(["text"], LIMITS).read(*sent({"inputs": table})) == (["a", "b"], [None] * 2, False)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_posts_under_the_same_limits(form):
    def posts(texts):
        return read(*FORMS[form](pd.DataFrame({"text": texts}, dtype=object)))

    assert posts(POSTS) == POSTS
    assert posts([None, "x" * 100]) == ["", "x" * 100]
    assert posts([]) == []
    table = pd.DataFrame({"text": POSTS, "id": 7, "parent": POSTS[::-1]})
    assert read(*FORMS[form](table), ("parent", "text")) == list(map(pairs.joined, POSTS[::-1], POSTS))
    with pytest.raises(UserError, match=r"more than 30 rows.*STUDY_MAX_ROWS"):
        posts(["x"] * 31)
    with pytest.raises(UserError, match="row 2 has more than 100 characters"):
        posts(["x", "x" * 101])
    with pytest.raises(UserError, match=r"no column \"text\". Its columns are: .*'body'"):
        read(*FORMS[form](pd.DataFrame({"body": ["x"]})))


@pytest.mark.parametrize(
    ("body", "kind", "posts"),
    [
        (b"text\nawful fool, the soup\n \nNA\n\n", CSV, ["awful fool, the soup", " ", "NA"]),
        (b"id,text\n\n1,a\n\n2,\n", CSV, ["a", ""]),
        (b'{"inputs": [1.50, NaN, "a", ["b"]]}', JSON, ["1.50", "", "a", "b"]),
        (*sent({"inputs": "a"}), ["a"]),
        (*sent({"inputs": {"text": "a", "tags": [1, 2]}}), ["a"]),
        (*sent({"dataframe_split": {"data": [["a"]]}}), ["a"]),
        (*sent({"inputs": [f"a{pairs.JOINT}b"]}), ["a b"]),
        (pd.DataFrame({"text": ["é".encode()]}).to_parquet(), PARQUET, ["é"]),
        (pd.DataFrame({"text": ["a"]}, dtype="category").to_parquet(), PARQUET, ["a"]),
    ],
    ids=range(9),
)
def test_what_people_type(body, kind, posts):
    assert read(body, kind) == posts


REFUSED = {
    "row 2 is a list": sent({"inputs": {"text": ["x", ["y"]]}}),
    "row 1 is an object": sent({"instances": [{"text": {"x": 1}}]}),
    "valid Unicode": sent({"inputs": ["\ud83d"]}),
    "Row 2 has no column": sent({"dataframe_records": [{"text": "a"}, {"txet": "b"}]}),
    "Row 1 must be an object with text": sent({"inputs": [["a", "b"]]}),
    "exactly one of": sent({"inputs": ["a"], "instances": ["b"]}),
    "one of the keys": sent({"prompt": "a", "text": ["a"]}),
    "Send an object": sent(["a"]),
    'lists "columns" and "data"': sent({"dataframe_split": [["a"]]}),
    "not valid JSON": (b"{", JSON),
    "nested too deeply": (b"[" * 100_000, JSON),
    "not valid UTF-8": (b"text\n\xff", CSV),
    "Row 1 needs a cell for each of 2 columns, but has 3": (b"id,text\n1,awful fool, the soup", CSV),
    "Row 2 needs a cell for each of 2 columns, but has 1": (b"id,text\n1,awful\nfool", CSV),
    "Row 2 is a blank line": (b"text\na\n\nb", CSV),
    "not valid CSV": (b'text\n"a\nb', CSV),
    "more than one column": (b"text,text\na,b", CSV),
    "columns are: none": (b"", CSV),
    "not valid Parquet": (b"text\na", PARQUET),
    "lists or objects": (pd.DataFrame({"text": [["a"]]}).to_parquet(), PARQUET),
    "Unpacked, .* 2,000 bytes": (pd.DataFrame({"text": ["x" * 100] * 30}).to_parquet(), PARQUET),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_could_be_misread_is_refused(words):
    with pytest.raises(UserError, match=words):
        read(*REFUSED[words])


def test_a_pairs_columns_must_match():
    with pytest.raises(UserError, match="differ in length"):
        read(*sent({"inputs": {"parent": ["a"], "text": ["b", "c"]}}), ("parent", "text"))


@pytest.mark.parametrize("kind", ["", "text/plain", f"{CSV}; charset=latin-1"])
def test_other_content_types(kind):
    with pytest.raises(ContentTypeError, match="Send UTF-8"):
        read(b"text\na", kind)


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("STUDY_MAX_ROWS", "7")
    assert Limits.stated() == Limits(rows=7)
    monkeypatch.setenv("STUDY_MAX_BYTES", "5MB")
    with pytest.raises(UserError, match="STUDY_MAX_BYTES must be a whole number"):
        Limits.stated()

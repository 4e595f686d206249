import json

import pandas as pd
import pytest

from study.core.errors import UserError
from study.serving.limits import Limits

LIMITS = Limits(bytes=2000, rows=30, columns=3, characters=100)
JSON, PARQUET = "application/json; charset=utf-8", "application/vnd.apache.parquet"
FORMS = {
    "records": lambda posts: {"dataframe_records": [{"id": [1], "text": post} for post in posts]},
    "split": lambda posts: {"dataframe_split": {"columns": ["text"], "data": [[post] for post in posts]}},
    "columns": lambda posts: {"inputs": {"text": posts}},
    "instances": lambda posts: {"instances": [{"text": post} for post in posts]},
}


@pytest.mark.parametrize("form", FORMS)
def test_json_in_every_form(form):
    def check(posts):
        LIMITS.check(json.dumps(FORMS[form](posts)).encode(), JSON, ["text"])

    check(["x" * 100, None, 7] * 10)
    for posts, words in [
        (["x"] * 31, "more than 30 rows.*STUDY_MAX_ROWS"),
        (["x", "x" * 101], "row 2 has more than 100 characters"),
        (["x", ["y"]], "row 2 is a list"),
        ([{"x": 1}], "row 1 is an object"),
        (["\ud83d"], "valid Unicode"),
    ]:
        with pytest.raises(UserError, match=words):
            check(posts)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (json.dumps({"dataframe_records": [{name: 1} for name in "abcd"]}).encode(), JSON, "3 columns"),
        (b"[" * 100_000, JSON, "nested too deeply"),
        (b"text\n" + b"x\n" * 31, "text/csv", "30 rows"),
        (b'id,text\n1,"' + b"x\n" * 51 + b'"', "text/csv", "100 characters"),
        (pd.DataFrame({"text": ["x" * 100] * 30}).to_parquet(), PARQUET, "Unpacked, .* 2,000 bytes"),
    ],
    ids=["columns", "depth", "csv-rows", "csv-post", "parquet"],
)
def test_what_would_grow_as_it_is_read(body, kind, words):
    with pytest.raises(UserError, match=words):
        LIMITS.check(body, kind, ["text"])


@pytest.mark.parametrize("kind", [JSON, "text/csv", PARQUET])
def test_what_cannot_be_read_is_left_to_the_server(kind):
    LIMITS.check(b"\xff{", kind, ["text"])


@pytest.mark.parametrize(
    "sent", [{"inputs": ["a", "b"]}, FORMS["columns"](["a", "b"]), FORMS["instances"](["a", "b"])]
)
def test_forms_that_the_server_would_pad_become_records(sent):
    body = LIMITS.as_records(json.dumps(sent).encode(), JSON, ["text"])
    assert json.loads(body) == {"dataframe_records": [{"text": "a"}, {"text": "b"}]}


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("STUDY_MAX_ROWS", "7")
    assert Limits.stated() == Limits(rows=7)
    monkeypatch.setenv("STUDY_MAX_BYTES", "5MB")
    with pytest.raises(UserError, match="STUDY_MAX_BYTES must be a whole number"):
        Limits.stated()

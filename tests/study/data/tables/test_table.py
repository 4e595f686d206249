import csv
import io
import json
import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from study.core.errors import UserError
from study.data.settings import Columns, Layout
from study.data.tables import decoding, delimited, records, table, workbook
from study.data.tables.spreadsheet import FORMULA, NUMBER
from study.data.tables.table import read_chunks, read_table
from study.data.tables.writing import WRITERS, write_table

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", 'The café said "no", didn’t it?\nSecond line; with | more', "rude"],
    ["2", "NA", "civil"],
    ["3", "null", "rude"],
    ["4", "#1 fan of this naïve plan, at €5", "civil"],
    ["5", '"Quoted" from the start', "civil"],
]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def cells(path, **layout):
    found = read_table(path, Layout(**layout))
    return [list(found.columns), *found.to_numpy().tolist()]


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


CLEAN = as_csv()
SAVED = {
    "clean": CLEAN,
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "pipes": as_csv(delimiter="|"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "all quoted tabs": as_csv(quoting=csv.QUOTE_ALL, delimiter="\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Report for March, final\n\n" + CLEAN,
    "padded title": "Report,,\n,,\n" + CLEAN,
    "export details": "# Exported: 2024-01-01\nSource,forum,all boards\n" + CLEAN,
    "export details as wide as the table": "Source,forum,all boards\nBy,me,myself\n" + CLEAN,
    "two-row header": "Details,,Verdict\n" + CLEAN,
    "sep line": "sep=;\n" + as_csv(delimiter=";"),
    "empty rows": as_csv([HEADER, [], ROWS[0], ["", "", ""], ["  "], *ROWS[1:], [], ["", "", ""]]),
    "empty last column": as_csv([[*row, ""] for row in (HEADER, *ROWS)]),
    "separator after data rows": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "spaces in header": CLEAN.replace("id,text,label", "id ,text ,label "),
    "space after separator": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "joined files": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(write, form):
    assert cells(write(SAVED[form])) == [HEADER, *ROWS]


def test_every_format_gives_the_same_rows(write, tmp_path):
    lines = "\n\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS)
    pd.DataFrame(ROWS, columns=HEADER).to_parquet(tmp_path / "posts.parquet")
    book = save_workbook(tmp_path / "posts.XLSX", posts=[HEADER, *ROWS])
    misnamed = write(book.read_bytes(), "book.csv")
    for path in (write(lines, "posts.jsonl"), tmp_path / "posts.parquet", book, misnamed):
        assert cells(path) == [HEADER, *ROWS]


@pytest.mark.parametrize("name", ["it's [1].csv", "*.csv", 'a "b" ?.csv', "चर्चा.csv"])
def test_a_path_is_just_a_path(write, name):
    write("text\nanother file\n", "other.csv")
    assert cells(write(CLEAN, name)) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens here', "between", 'closes here"'],
        ['"Quoted" and more', 'said "no"', '"whole post"'],
        ['"whole post"', "plain", "plain too"],
    ],
)
def test_raw_quotes_in_a_tsv_stay_and_merge_no_rows(write, texts):
    path = write("text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts), "posts.tsv")
    assert list(read_table(path)["text"]) == texts
    assert "quotes were read as part of the text" in read_table(path).attrs["notes"][0]


@pytest.mark.parametrize(
    ("cell", "layout", "text"),
    [
        ('"said ""no"""', {}, 'said "no"'),
        ('"well, no"', {}, "well, no"),
        ('"a\tb"', {}, "a\tb"),
        ('"plain"', {"quoted": True}, "plain"),
        ('"well, no"', {"quoted": False}, '"well, no"'),
    ],
)
def test_csv_quoting_in_a_tsv(write, cell, layout, text):
    assert cells(write(f"text\tlabel\n{cell}\tx\n"), **layout)[1] == [text, "x"]


def test_one_column_keeps_commas_and_empty_posts(write):
    path = write('text\nwell, no\n""\n\n"two\nlines"\nyes, yes\n')
    assert list(read_table(path)["text"]) == ["well, no", "", "two\nlines", "yes, yes"]


def test_a_legacy_encoding_is_found_and_shown(write):
    text = "Это очень плохой комментарий и он мне совсем не нравится"
    found = read_table(write(f"text,label\n{text},плохо\n".encode("cp1251")))
    assert list(found["text"]) == [text]
    assert "cp1251" in found.attrs["notes"][0]


def test_a_stated_encoding_is_obeyed(write):
    path = write("text,label\ncafé,x\n".encode("mac_roman"))
    assert cells(path, encoding="mac_roman")[1] == ["café", "x"]
    with pytest.raises(UserError, match=r"not utf-8 text near .*caf"):
        cells(path, encoding="utf-8")


def test_no_header(write):
    path = write(as_csv(ROWS))
    assert cells(path, header=False) == [["column 1", "column 2", "column 3"], *ROWS]
    with pytest.raises(UserError, match=r"(?s)row 1 looks like data.*`header: false`"):
        cells(path)


def test_cells_with_familiar_names_are_not_the_header(write):
    assert cells(write("words,kind,parent\nhello,comment,post\n"))[0] == ["words", "kind", "parent"]


@pytest.mark.parametrize("content", [",text\n1,a b\n2,c d\n", "text\tx\n1\ta b\ty\n2\tc d\ty\n"])
def test_an_index_column_without_a_name(write, content):
    found = read_table(write(content))
    assert (list(found["column 1"]), list(found["text"])) == (["1", "2"], ["a b", "c d"])


def test_repeated_names_are_told_apart(write):
    assert cells(write("text,text,label\na,b,c\n"))[0] == ["text (column 1)", "text (column 2)", "label"]


def test_short_rows_are_padded_and_reported(write):
    found = read_table(write("id,text,label\n1,a,x\n\n2,b\n"))
    assert found.loc[4].tolist() == ["2", "b", ""]
    assert "row 4" in found.attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "posts.csv", "is empty"),
        ("id,text,label\n1,a,x\n2,well, no,y\n3,c,x\n", "posts.csv", "row 3 has cells outside"),
        ("id,text,label\n1,well, no,x\n2,well, yes,y\n", "posts.csv", "row 2 has cells outside"),
        ("text,label,note\na,x,\nwell, no,y,\nc,x,\n", "posts.csv", "row 3 has cells outside"),
        ('id,text,label\n1,a,x\n2,"open,y\n3,c,x\n', "posts.csv", "line 3: a cell opens with a quote"),
        ('{"text": "a"}\n{"text": "b"\n', "posts.jsonl", "line 2 is not one whole JSON object"),
        ('[{"text": "a"},\n{"text": "b"', "posts.json", "is not whole JSON: .*line 2"),
        ('[{"text": "a"}, ["b"]]', "posts.json", "item 2 is neither an object nor a post"),
        ("[]", "posts.json", "has no rows"),
        (b"PAR1 cut short", "posts.parquet", "not a whole Parquet file"),
        (b"PK\x03\x04 cut short", "posts.xlsx", "not a whole xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "posts.xls", "old or password-protected"),
        (b"\x1f\x8b\x08", "posts.csv.gz", "not a whole archive"),
        (b"\xfd7zXZ\x00", "posts.csv.xz", "Unpack it"),
    ],
)
def test_a_broken_file_names_its_cause(write, content, name, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read_table(write(content, name))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(UserError, match=r"gone\.csv can't be read"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(UserError, match="has no files"):
        read_table(tmp_path)


def test_json_values_become_text_and_late_keys_are_kept(write):
    lines = '{"id": 1234567890123456789, "text": "cut \\ud83d"}\n{"text": null, "label": 1.0, "tags": ["é"]}'
    assert cells(write(lines, "posts.jsonl")) == [
        ["id", "text", "label", "tags"],
        ["1234567890123456789", "cut \ufffd", "", ""],
        ["", "", "1", '["é"]'],
    ]


def test_a_workbook_as_people_lay_it_out(tmp_path):
    rows = [
        [],
        [None, "Report"],
        [None, "text", "label", "day"],
        [None, "a_x000D_\nb", 1, datetime(2024, 3, 1)],
    ]
    path = save_workbook(
        tmp_path / "b.xlsx", notes=[["By", "me"], ["On", "Monday"]], data=[*rows, [None, 2.5]]
    )
    assert cells(path) == [["text", "label", "day"], ["a\nb", "1", "2024-03-01"], ["2.5", "", ""]]


def test_several_sheets_of_posts_need_a_choice(tmp_path):
    path = save_workbook(tmp_path / "b.xlsx", May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    assert cells(path, sheet="june") == cells(path, sheet=2) == [HEADER, ROWS[1]]
    with pytest.raises(UserError, match=r"several sheets.*May, June"):
        cells(path)
    with pytest.raises(UserError, match='no sheet "July"'):
        cells(path, sheet="July")


def test_the_size_limit_binds_only_a_table_read_whole(write, monkeypatch, tmp_path):
    monkeypatch.setattr(table, "LARGEST_TABLE", 10_000)
    path = write("text\n" + "a post\n" * 2000)
    pd.DataFrame({"text": ["a post"] * 2000}).to_parquet(tmp_path / "small.parquet")
    for large in (path, tmp_path / "small.parquet"):
        assert sum(map(len, read_chunks(large))) == 2000
        with pytest.raises(UserError, match="past the limit"):
            read_table(large)


def test_the_limits_on_workbooks_and_cells(write, monkeypatch, tmp_path):
    monkeypatch.setattr(workbook, "LARGEST_WORKBOOK", 100_000)
    monkeypatch.setattr(delimited, "LONGEST_CELL", 100_000)
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(UserError, match="unpacks to"):
        read_table(tmp_path / "b.xlsx")
    limit = csv.field_size_limit()
    with pytest.raises(UserError, match="line 2: a cell is past the limit"):
        read_table(write("text,label\n" + "a" * 200_000 + ",x\n"))
    csv.field_size_limit(limit)


def test_chunks_keep_rows_order_and_columns(write):
    chunks = list(read_chunks(write(CLEAN), rows=2))
    assert [len(chunk) for chunk in chunks] == [2, 2, 1]
    assert pd.concat(chunks).to_numpy().tolist() == ROWS
    assert [list(chunk.columns) for chunk in read_chunks(write("id,text\n"))] == [["id", "text"]]


def test_streaming_memory_does_not_grow_with_the_rows(write):
    def peak(rows):
        path = write("id,text\n" + "".join(f"{n},post number {n}\n" for n in range(rows)))
        tracemalloc.start()
        assert sum(map(len, read_chunks(path, Layout(encoding="utf-8"), rows=500))) == rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(15_000) < 2 * peak(1_500)


@pytest.mark.parametrize("post", ["यह टिप्पणी बहुत खराब है", "你真是个傻瓜", "Das wäre schön", "it’s fine 😀"])
@pytest.mark.parametrize("damage", [b"caf\xe9", b"\xff", b"\x81", "😀".encode()[:2]])
def test_a_damaged_byte_in_utf8_is_refused_with_its_place(write, post, damage):
    rows = "".join(f"{post} {n},x\n" for n in range(50)).encode()
    path = write(b"text,label\n" + rows + damage + b" here,y\n" + rows)
    with pytest.raises(UserError, match=r"(row|line) 52\b"):
        cells(path)
    with pytest.raises(UserError, match=r"not utf-8 text near .* here.*line 52"):
        cells(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("post", "encoding"),
    [
        ("Das wäre schön, süß", "cp1252"),
        ("这是一个非常糟糕的评论", "gbk"),
    ],
)
def test_a_sound_file_in_an_old_encoding_is_not_taken_for_a_damaged_one(write, post, encoding):
    rows = [["text", "label"], *([f"{post} {n}", "x"] for n in range(50))]
    assert cells(write(as_csv(rows).encode(encoding))) == rows


def test_a_guess_that_turns_letters_into_control_characters_is_refused(write, monkeypatch):
    monkeypatch.setattr(decoding, "_encoding", lambda path: "tis-620")  # as it is for some such files
    with pytest.raises(UserError, match="read as tis-620, which garbles 5 rows"):
        cells(write(("text,label\n" + "これはとても悪いコメントです,x\n" * 5).encode("cp932")))


@pytest.mark.parametrize("name", ["comments", "tweet_text", "Kommentar"])
def test_a_column_may_be_named_after_one_of_its_classes(write, name):
    rows = [[name, "spam"], *([f"buy item number {n}", ["spam", "fine"][n % 2]] for n in range(30))]
    assert cells(write(rows)) == rows
    with pytest.raises(UserError, match="looks like data"):
        cells(write(rows[1:]))


@pytest.mark.parametrize("first", [1, 2, 30, 300])
@pytest.mark.parametrize("label", ["rude", "grob"])
def test_the_header_of_a_second_export_is_a_question(write, first, label):
    rows = [
        ["Nummer", "Beitrag", "Urteil"],
        *([str(n), f"ein guter Beitrag {n}", label] for n in range(first)),
    ]
    with pytest.raises(UserError, match=f"row {first + 2} looks like a second header"):
        cells(write([*rows, HEADER, *ROWS]))


def test_a_repeat_of_the_header_in_capitals_is_left_out(write):
    assert cells(write([HEADER, *ROWS[:2], ["ID", "Text", "Label"], *ROWS[2:]])) == [HEADER, *ROWS]


@pytest.mark.parametrize("between", [", ", ",", " , ", "; "])
def test_fasttexts_labels_with_marks_between_them(write, between):
    path = write(f"__label__login{between}__label__billing reset my refund\n", "posts.txt")
    assert cells(path)[1] == ['["login", "billing"]', "reset my refund"]


def test_utf8_after_a_sample_of_ascii(write, monkeypatch):
    monkeypatch.setattr(decoding, "SAMPLE", 15)
    assert cells(write("text,label\nplain,x\ncafé,y\n"))[2] == ["café", "y"]


@pytest.mark.parametrize(
    ("name", "body"), [("a.csv", "text,label\nhi there,x"), ("a.jsonl", '{"text": "hi there", "label": "x"}')]
)
def test_a_markdown_fence_is_no_row(tmp_path, name, body):
    (tmp_path / name).write_text(f"```{name[2:]}\n{body}\n```\n")
    assert read_table(tmp_path / name).to_dict("records") == [{"text": "hi there", "label": "x"}]


@pytest.mark.parametrize("name", ["posts.txt", "posts.TXT", "posts"])
@pytest.mark.parametrize(
    "posts",
    [
        ["thanks a lot", "well, you are stupid", "see you"],
        ["well, you are stupid", "yes, you are"],
        ['"Quoted" and more', 'ends here"', "a\ttab", "1,000 times; no | yes", " spaced "],
        ["[deleted]", "nice post", "comment"],
        ["one,two"],
        ["one |LBR| two", "three |LBR| four"],
        ["great, post", "thanks"],
    ],
)
def test_each_line_of_a_text_file_is_one_whole_post(write, name, posts):
    assert cells(write("\r\n\r\n".join(posts), name)) == [["text"], *([post] for post in posts)]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_in_a_text_file_is_still_a_table(write, form):
    assert cells(write(SAVED[form], "posts.txt")) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    ("content", "keys", "rows"),
    [
        ("Beitrag;Urteil\nna, gut;ok\n", {}, [["Beitrag", "Urteil"], ["na, gut", "ok"]]),
        ("text\nwell, no\n", {}, [["text"], ["well, no"]]),
        ("Beitrag\nna gut\n", {"text": "Beitrag"}, [["Beitrag"], ["na gut"]]),
        ("Beitrag\nna gut\n", {"header": True}, [["Beitrag"], ["na gut"]]),
        ("Beitrag, Urteil\nna, ok\n", {"separator": ","}, [["Beitrag", "Urteil"], ["na", "ok"]]),
        (
            "__label__ok\tfine\n" * 2,
            {"header": False},
            [["column 1", "column 2"], *[["__label__ok", "fine"]] * 2],
        ),
    ],
)
def test_what_makes_a_text_file_a_table(write, content, keys, rows):
    found = read_table(write(content, "posts.txt"), Columns(**keys))
    assert [list(found), *found.to_numpy().tolist()] == rows


def test_a_csv_of_one_column_keeps_its_commas_and_shows_its_header(write):
    found = read_table(write("Kommentar\nna, gut\ndanke\nja, bitte\nnein, danke\n"))
    assert list(found["Kommentar"]) == ["na, gut", "danke", "ja, bitte", "nein, danke"]
    assert "row 1 was read as the header: Kommentar" in found.attrs["notes"][0]


@pytest.mark.parametrize("title", [[], [["Bericht"], []]])
@pytest.mark.parametrize("labels", [["gold", "silber", "gold", "silber"], ["a", "b", "c", "d"]])
@pytest.mark.parametrize("place", range(5))
def test_a_row_of_familiar_words_does_not_displace_the_header(write, title, labels, place):
    rows = [[f"Beitrag {n}", label] for n, label in enumerate(labels)]
    rows.insert(place, ["post", "gold"])
    rows.insert(0, ["Kommentar", "Kategorie"])
    assert cells(write(title + rows)) == rows


@pytest.mark.parametrize("details", ["Source,forum\n\n", "Exported,2024-01-01\n", "Source:,forum\nBy:,me\n"])
def test_export_details_above_familiar_names_are_left_out(write, details):
    assert cells(write(details + "post,gold\na,x\nb,y\n")) == [["post", "gold"], ["a", "x"], ["b", "y"]]


@pytest.mark.parametrize("name", ["posts.csv", "posts.xlsx"])
@pytest.mark.parametrize("row", [5, 250, 10_100])
def test_cells_in_unnamed_columns_are_kept_and_their_rows_are_noted(write, tmp_path, name, row):
    rows = [["v1", "v2", "", "", ""], *(["ham", f"post {n}", "", "", ""] for n in range(row + 20))]
    rows[row - 1] = ["spam", "win", " now", " or never", ""]
    found = read_table(write(rows) if name == "posts.csv" else save_workbook(tmp_path / name, posts=rows))
    assert [list(found), *found.to_numpy().tolist()] == [
        ["v1", "v2", "column 3", "column 4"],
        *(cells[:4] for cells in rows[1:]),
    ]
    [note] = found.attrs["notes"]
    assert f"in 1 row ({row})" in note


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


@pytest.mark.parametrize("name", ["posts.json", "posts.jsonl", "posts.txt"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("document", [RECORDS, {"version": 1, "data": RECORDS}], ids=["bare", "wrapped"])
def test_a_json_array_of_objects(write, name, indent, document):
    assert cells(write(json.dumps(document, indent=indent).encode("utf-8-sig"), name)) == [HEADER, *ROWS]


def test_a_json_array_of_posts_and_a_single_object(write):
    assert cells(write('["a", "b, c"]', "posts.json")) == [["text"], ["a"], ["b, c"]]
    assert cells(write('{"text": "a", "spans": [{"to": 1}]}', "posts.jsonl"))[1] == ["a", '[{"to": 1}]']


def test_the_limit_on_a_json_document(write, monkeypatch):
    monkeypatch.setattr(records, "LARGEST_TABLE", 100)
    with pytest.raises(UserError, match="Save it as JSON Lines"):
        next(read_chunks(write(json.dumps(RECORDS), "posts.json")))


@pytest.mark.parametrize("name", ["posts.txt", "posts.train"])
def test_fasttexts_lines(write, name):
    lines = (
        '__label__ok thanks, "pal"\n__label__2 , go\tnow\nbye __label__ok\n__label__a __label__b both\nnone\n'
    )
    assert cells(write(lines, name)) == [
        ["label", "text"],
        ["ok", 'thanks, "pal"'],
        ["2", "go\tnow"],
        ["ok", "bye"],
        ['["a", "b"]', "both"],
        ["", "none"],
    ]


def test_an_apostrophe_stays_unless_it_guards_a_formula(write):
    found = cells(write("text,label\n'Tis so,x\n'@user hi,x\n"))
    assert found[1:] == [["'Tis so", "x"], ["@user hi", "x"]]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*"'@=-a ,\t\n\"\x0b\uffff😀", "_x000A_", "_x005F_", "x005F_", "_x00", "0A_"]),
        max_size=6,
    ),
    st.sampled_from(list(WRITERS)),
)
def test_every_table_that_we_write_reads_back_as_the_same_posts(tmp_path_factory, pieces, suffix):
    path, posts = tmp_path_factory.mktemp("written") / f"posts{suffix}", ["first post", "".join(pieces) + "x"]
    write_table(path, [pd.DataFrame({"text": posts, "label": "ok"})])
    assert list(read_table(path)["text"]) == posts


def test_a_typed_code_survives_a_spreadsheet_that_saves_it_as_a_shared_string(tmp_path):
    write_table(path := tmp_path / "ours.xlsx", [pd.DataFrame({"text": ["POST"], "label": "ok"})])
    with zipfile.ZipFile(path) as ours:
        parts = {name: ours.read(name).decode() for name in ours.namelist()}
    sheet, types = "xl/worksheets/sheet1.xml", "[Content_Types].xml"
    parts[sheet] = parts[sheet].replace('t="inlineStr"><is><t>POST</t></is>', 't="s"><v>0</v>')
    strings = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
    parts[types] = parts[types].replace("</Types>", f"{strings}</Types>")
    parts["xl/sharedStrings.xml"] = (
        f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>a_x005F_x000A_b_x000A_c</t></si></sst>'
    )
    with zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name, part in parts.items():
            saved.writestr(name, part)
    assert list(read_table(tmp_path / "saved.xlsx")["text"]) == ["a_x000A_b\nc"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("'@=-+1a ,;\t\n\"", max_size=6), min_size=1, max_size=4), st.sampled_from(["csv", "tsv"])
)
def test_predictions_are_safe_in_a_spreadsheet_and_read_back_unchanged(tmp_path_factory, posts, suffix):
    path = tmp_path_factory.mktemp("written") / f"answers.{suffix}"
    answers = pd.DataFrame({"text": posts, "@by": "-x", "label": "+", "p_+": "1", "disagreement": "0"})
    write_table(path, [answers])
    with path.open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.reader(file, delimiter="," if suffix == "csv" else "\t"))
    assert not any(FORMULA.match(cell) and not NUMBER.fullmatch(cell) for row in saved for cell in row)
    assert read_table(path).to_dict("list") == answers.to_dict("list")


@pytest.mark.parametrize(
    "form", ["Report, March\n\n{}", 'Report\n""\n{}', "# Exported: today\n# By: me\n{}", "```csv\n{}```\n"]
)
def test_a_title_above_a_table_of_one_column(write, form):
    assert cells(write(form.format("text\nwell, no\npost\n"))) == [["text"], ["well, no"], ["post"]]


def test_a_post_of_one_familiar_word_is_no_header(write):
    assert cells(write("Kommentar\n@user hi\npost\nbye\n")) == [
        ["Kommentar"],
        ["@user hi"],
        ["post"],
        ["bye"],
    ]


@pytest.mark.parametrize("row", ["na gut;ok", "danke;1", "@bo hi;grob"])
def test_one_row_under_a_header_is_not_lost_to_a_second_header(write, row):
    with pytest.raises(UserError, match="row 3 looks like a second header"):
        cells(write(f"Beitrag;Urteil\n{row}\ntext;label\nyou are a fool;rude\nthank you so much;civil\n"))


def test_a_fasttext_label_that_runs_into_its_post_is_refused(write):
    with pytest.raises(UserError, match=r"(?s)line 1 has no space after its label.*fastText's format"):
        cells(write("__label__good,the lamp works\n__label__bad,it broke\n", "posts.txt"))
    lists = write("__label__a,b one post\n__label__b,a another\n__label__a a third\n", "posts.txt")
    assert [label for label, _ in cells(lists)[1:]] == ["a,b", "b,a", "a"]


@pytest.mark.parametrize("start", ["@relation shop\n\n", "% Source: a shop\n\n@RELATION shop\r\n% two\r\n"])
def test_arff_is_refused_by_name(write, start):
    content = f"{start}@attribute mood {{good,bad}}\n@attribute text string\n@data\ngood,'it works'\n"
    with pytest.raises(UserError, match="Weka's ARFF format"):
        cells(write(content, "posts.txt"))

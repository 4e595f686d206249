"""Each tool's export gives the rows of the plain table, however it was saved."""

import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from study.core.errors import UserError
from study.data.reading import read_splits
from study.data.settings import Source

POSTS = [(f"a café post about thing number {n}", "civil" if n % 3 else "rude") for n in range(30)]
OTHER = {"civil": "rude", "rude": "civil"}


def read(path, **keys):
    return read_splits(Source(train=path, **keys))


def rows_in(path, split="train", **keys):
    rows = read(path, **keys).splits[split]
    return list(zip(rows["text"], rows["label"], strict=True))


def said(path, **keys):
    return " ".join(read(path, **keys).notes)


def document(record):
    return json.dumps([record(*post) for post in POSTS], ensure_ascii=False, indent=1)


def lines(record):
    return "\n".join(json.dumps(record(*post), ensure_ascii=False) for post in POSTS)


def annotation(by, *labels, kind="choices", **more):
    result = [{"from_name": "tone", "type": kind, "value": {kind: list(labels)}}] if labels else []
    return {"completed_by": by, "result": result, **more}


def task(text, *annotations):
    return {"data": {"text": text, "source": text[-1] in "01234"}, "annotations": list(annotations)}


def argilla(text, label):
    responses = {"tone": [{"value": label, "user_id": "u1"}]}
    guess = {"tone": {"value": OTHER[label], "score": 0.5}}
    return {"fields": {"text": text}, "suggestions": guess, "responses": responses, "status": "completed"}


def flat_argilla(text, label):
    return {
        "text": text,
        "tone.responses": [OTHER[label], label, OTHER[label]],
        "tone.responses.users": ["u1", "u2", "u3"],
        "tone.responses.status": ["draft", "submitted", "discarded"],
    }


def chat(text, label):
    turns = [("system", "Judge the tone."), ("user", "an example"), ("assistant", "civil")]
    turns += [("user", [{"type": "text", "text": text}]), ("assistant", f"{label}\n")]
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


def cats(label):
    return {name: float(name == label) for name in OTHER}


def mturk(change=str):
    work = [("w1", "Approved"), ("w2", "Rejected"), ("w3", "Rejected")]
    rows = [
        [f"H{n}", by, change(status), text, OTHER[label], OTHER[label] if status == "Rejected" else label]
        for n, (text, label) in enumerate(POSTS)
        for by, status in [*work, ("w4", "Submitted")]
    ]
    names = ["HITId", "WorkerId", "AssignmentStatus", "Input.text", "Input.label", "Answer.tone"]
    return pd.DataFrame(rows, columns=list(map(change, names))).to_csv(index=False)


EXPORTS = {
    "ground_truth.json": (
        document(lambda t, y: task(t, annotation(1, y, ground_truth=True), *[annotation(2, OTHER[y])] * 2)),
        "60 overruled annotations",
    ),
    "rejected.json": (
        document(lambda t, y: task(t, annotation(1, y), annotation(2, OTHER[y], last_action="rejected"))),
        "30 rejected annotations",
    ),
    "taxonomy.json": (document(lambda t, y: task(t, annotation(1, [y], kind="taxonomy"))), ""),
    "argilla.json": (document(argilla), ""),
    "flat_argilla.jsonl": (lines(flat_argilla), "30 draft responses, 30 discarded responses"),
    "chat.jsonl": (lines(chat), "60 earlier turns"),
    "spacy.jsonl": (
        lines(lambda t, y: {"text": t, "cats": [{"label": k, "value": v} for k, v in cats(y).items()]}),
        "",
    ),
    "spacy_pairs.json": (document(lambda t, y: [t, {"cats": cats(y)}]), ""),
    "doccano.jsonl": (lines(lambda t, y: {"text": t, "annotations": [{"label": y, "user": 1}]}), ""),
    "mturk.csv": (mturk(), "60 rows of rejected work"),
    "mturk_in_capitals.csv": (mturk(str.upper), "60 rows of rejected work"),
}


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r")])
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_plain_rows_and_counts_what_it_leaves_out(write, name, encoding, end):
    content, note = EXPORTS[name]
    path = write(content.replace("\n", end).encode(encoding), name if end == "\n" else name.upper())
    assert rows_in(path) == POSTS and note in said(path)


@pytest.mark.parametrize("record", [argilla, flat_argilla])
def test_an_export_in_parquet(tmp_path, record):
    pq.write_table(pa.Table.from_pylist([record(*post) for post in POSTS]), path := tmp_path / "a.parquet")
    assert rows_in(path) == POSTS


def test_ticking_nothing_is_a_vote_for_no_label(write):
    def flagged(text, label):
        ticks = [["insult", "threat"] * (label == "rude")] * 2 + [["insult"]]
        return task(text, *(annotation(by, *labels) for by, labels in enumerate(ticks)))

    expected = [(text, '["insult", "threat"]' if label == "rude" else "[]") for text, label in POSTS]
    assert rows_in(write(document(flagged), "a.json")) == expected


def test_a_blank_in_label_studios_csv_is_a_vote_for_no_label(write):
    cells = {"rude": '{"choices": ["insult", "threat"]}', "civil": ""}
    rows = [[n, 1, 2.5, text, cells[label]] for n, (text, label) in enumerate(POSTS)]
    path = write([["annotation_id", "annotator", "lead_time", "text", "label"], *rows])
    assert [label for _, label in rows_in(path)][:2] == ['["insult", "threat"]', "[]"]


def test_one_box_that_is_often_not_ticked_is_a_question(write):
    tasks = [task(text, annotation(1, *[label][: label == "rude"])) for text, label in POSTS]
    path = write(json.dumps([*tasks, task("nobody has seen this one")]), "a.json")
    with pytest.raises(UserError, match=r"(?s)nothing was ticked in 20 of its 30 votes.*`blank_label: fine`"):
        read(path)
    assert rows_in(path, blank_label="civil") == POSTS
    assert "1 row that nobody answered" in said(path, blank_label="civil")


def test_a_taxonomy_is_a_question_beside_choices_and_a_span_is_none(write):
    def both(text, label):
        topic = {"from_name": "topic", "value": {"taxonomy": [["home", label]]}}
        span = {"from_name": "part", "value": {"start": 0, "end": 4, "choices": ["x"]}}
        return task(text, {"result": [*annotation(1, label)["result"], topic, span]})

    path = write(document(both), "a.json")
    with pytest.raises(UserError, match=r"`votes: annotations\.tone` or `votes: annotations\.topic`\."):
        read(path)
    assert rows_in(path, votes="annotations.topic") == [(text, f"home/{label}") for text, label in POSTS]
    assert "30 span or free-text answers" in said(path, votes="annotations.tone")


def test_prodigys_rejection_of_its_one_label_is_the_other_class(write):
    verdicts = {"rude": "accept", "civil": "Reject"}
    content = lines(lambda text, label: {"text": text, "label": "RUDE", "answer": verdicts[label]})
    content = content.replace("RUDE", "Rude. ", 1)
    path = write(content + '\n{"text": "who knows", "label": "RUDE", "answer": "ignore"}', "a.jsonl")
    assert rows_in(path) == [(text, "RUDE" if label == "rude" else "not RUDE") for text, label in POSTS]
    assert '1 row whose "answer" is ignore' in said(path)


def test_one_of_spacys_labels_may_be_spelt_differently(write):
    assert rows_in(write(EXPORTS["spacy.jsonl"][0].replace('"civil"', '"Civil"', 1), "a.jsonl")) == POSTS


def doccano(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, labels in members.items():
            records = (
                {"id": n, "text": text, "label": labels(n, label), "Comments": []}
                for n, (text, label) in enumerate(POSTS)
            )
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, records)))
    return path


def test_doccanos_files_are_its_annotators_votes(tmp_path):
    path = doccano(tmp_path / "a.zip", ann=lambda n, y: [OTHER[y]], bo=lambda n, y: [y], cy=lambda n, y: [y])
    assert rows_in(path) == POSTS
    assert {len(json.loads(cell)) for cell in read(path).splits["train"]["votes"]} == {3}


def test_a_doccano_member_has_no_vote_on_what_they_never_labelled(tmp_path):
    path = doccano(
        tmp_path / "a.zip", ann=lambda n, y: [y, "x"] * (n < 9), bo=lambda n, y: [y] * (8 < n < 29)
    )
    labels = [label for _, label in sorted(rows_in(path), key=lambda row: int(row[0].split()[-1]))]
    assert labels == [json.dumps([y, "x"][: 1 + (n < 9)]) for n, (_, y) in enumerate(POSTS[:29])] + [""]
    assert "29 rows that only other annotators labelled" in said(path)


def class_labels(path, names, labels, feature=lambda classes: classes):
    info = {"info": {"features": {"label": feature({"names": names, "_type": "ClassLabel"})}}}
    table = pa.table({"text": [text for text, _ in POSTS], "label": labels})
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(info)}), path)
    return path


def test_hugging_faces_numbers_get_each_files_own_names(tmp_path):
    for split, names in {"train": ["civil", "rude"], "test": ["rude", "civil"]}.items():
        class_labels(tmp_path / f"{split}.parquet", names, [names.index(label) for _, label in POSTS])
    assert rows_in(tmp_path) == rows_in(tmp_path, "test") == POSTS


def test_hugging_faces_minus_one_lists_and_mapped_numbers(tmp_path):
    path = class_labels(tmp_path / "a.parquet", ["a", "b"], [0, 1, -1] * 10)
    assert [label for _, label in rows_in(path)[:3]] == ["a", "b", ""]
    assert [label for _, label in rows_in(path, label_map="0=x,b=y")[:3]] == ["x", "y", ""]
    class_labels(path, ["a", "b"], [[0, 1], [1], []] * 10, lambda classes: {"feature": classes})
    assert [label for _, label in rows_in(path)[:3]] == ['["a", "b"]', '["b"]', "[]"]

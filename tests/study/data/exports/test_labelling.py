"""Tasks go to Label Studio, and its export comes back beside the table that they came from."""

import json
from xml.etree.ElementTree import fromstring

import pandas as pd
import pytest

from study.core.errors import UserError
from study.data.exports.labelling import config, prediction_result
from study.data.reading import read_splits
from study.data.settings import Source
from study.data.tables.tasks import Predictions, write_for_labelling
from study.text import pairs
from tests.label_studio import exported

TABLE = pd.DataFrame(
    {
        "key": [f"c{n}" for n in range(40)],
        "the parent": [f"what came before {n}" for n in range(40)],
        "body": [f"post number {n}" for n in range(40)],
        "verdict": ["civil", "rude"] * 20,
        "author": [f"a{n // 4}" for n in range(40)],
    }
)
OLD, NEW = TABLE[:30], TABLE[30:]
PICKS = NEW.drop(columns="verdict").assign(predicted_label="civil", uncertainty=0.5)


def sent(path, rows, texts=("body",)):
    posts = list(map(pairs.joined, *(rows[name] for name in texts)))
    answers = Predictions(posts, [["civil"]] * len(rows), [0.6] * len(rows), ["civil", "rude"], False)
    write_for_labelling(path, rows, answers)
    return json.loads(path.read_text())


def joined(write, export, order=1, **keys):
    files = [write(OLD.to_csv(index=False)), export][::order]
    return read_splits(Source(train=files, **keys))


def test_a_predictions_result():
    assert prediction_result([]) == []
    assert prediction_result(["a", "b"], "tone", "text") == [
        {
            "from_name": "tone",
            "to_name": "text",
            "type": "choices",
            "value": {"choices": ["a", "b"]},
        }
    ]


def test_the_config_keeps_labels_as_text_and_names_the_tasks_fields(tmp_path):
    labels = ['<b>"a" & b</b>', "$cheap"]
    view = fromstring(config(labels, multilabel=True, is_pair=False))
    assert [each.get("alias", each.get("value")) for each in view.iter("Choice")] == labels
    assert view.find("Choices").get("choice") == "multiple"
    [task, *_] = sent(tmp_path / "picks.json", PICKS, ["the parent", "body"])
    view = fromstring((tmp_path / "picks.config.xml").read_text())
    shown = [task["data"][each.get("value")[1:]] for each in view.iter("Text")]
    assert shown == ["what came before 30", "post number 30"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "keys",
    [
        {"text": "body"},
        {"text": "body", "label": "verdict", "group": "author", "id": "key"},
        {"text": ["the parent", "body"], "label": "verdict"},
    ],
)
def test_picks_come_back_with_no_other_key(write, tmp_path, keys, order):
    texts = keys["text"] if isinstance(keys["text"], list) else ["body"]
    tasks = sent(tmp_path / "picks.json", PICKS, texts)
    export = write(exported(tasks, [[label] for label in NEW["verdict"]]), "export.json")
    rows = joined(write, export, order, **keys).splits["train"]
    rows = rows.sort_values("text", key=lambda texts: texts.str.split().str[-1].astype(int))
    assert [pairs.parts(text) for text in rows["text"]] == TABLE[texts].to_numpy().tolist()
    assert rows[["label", "group"]].to_numpy().tolist() == TABLE[["verdict", "author"]].to_numpy().tolist()
    assert list(rows["picked"]) == [""] * 30 + ["yes"] * 10


@pytest.mark.parametrize("keys", [{}, {"text": "body", "label": "verdict"}, {"text": 3, "label": 4}])
def test_an_export_of_a_project_of_ones_own_matches_by_role(write, keys):
    tasks = [{"data": row} for row in PICKS.drop(columns="the parent").to_dict("records")]
    export = write(exported(tasks, [[label] for label in NEW["verdict"]]), "export.json")
    rows = joined(write, export, **keys).splits["train"]
    expected = TABLE[["body", "verdict", "author"]]
    assert rows[["text", "label", "group"]].to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_reviewed_suspect_replaces_its_old_row(write, tmp_path, is_flat):
    tasks = sent(tmp_path / "suspects.json", OLD[:3].assign(suggested_label="civil", score=0.9))
    if is_flat:
        flat = pd.DataFrame(task["data"] for task in tasks[:2])
        content = flat.assign(label=["rude", "civil"], annotator=1, annotation_id=[1, 2], lead_time=1.0)
        export = write(content.to_csv(index=False), "export.csv")
    else:
        export = write(exported(tasks, [["rude"], ["civil"], None]), "export.json")
    reading = joined(write, export, text="body", label="verdict")
    rows = reading.splits["train"]
    expected = dict(zip(OLD["body"], ["rude", "civil", *OLD["verdict"][2:]], strict=True))
    assert len(rows) == 30 and dict(zip(rows["text"], rows["label"], strict=True)) == expected
    assert "The reviews of suspects replace 2 rows" in " ".join(reading.notes)


def test_an_export_without_answers_is_not_trained_on_its_other_fields(write, tmp_path):
    tasks = sent(tmp_path / "suspects.json", OLD.assign(suggested_label="civil", score=0.9))
    with pytest.raises(UserError, match="no column that looks like the label"):
        read_splits(Source(train=write(exported(tasks, [None] * 30), "export.json")))

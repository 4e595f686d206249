"""What a model and a store remember of a table."""

import json

import pandas as pd
import pytest

from study.store.history import history
from tests import tiny
from tests.workspace import status

LINEAR = {"families": {"linear": {"kind": "linear"}}, "export": {}}


def test_a_model_reads_the_column_that_it_was_trained_on(workspace, capsys):
    subjects, labels = zip(*tiny.posts(200, noise=0), strict=True)
    bodies = [f"{text} and so on and so forth" for text, _ in tiny.posts(200, 1)]
    pd.DataFrame({"subject": subjects, "body": bodies, "queue": labels, "label": "x"}).to_csv(
        "mail.csv", index=False
    )
    workspace.spec |= LINEAR | {"tasks": {"mood": {"train": "mail.csv", "text": "subject", "label": "queue"}}}
    assert workspace.study("run") == 0
    assert status("predict", "models:/tiny-mood@champion", "mail.csv", "-o", "answers.csv") == 0
    assert tuple(pd.read_csv("answers.csv")["predicted_label"]) == labels
    assert status("next", "models:/tiny-mood@champion", "mail.csv", "-o", "next.csv") == 2  # no new subject
    capsys.readouterr()
    assert status("evaluate", "models:/tiny-mood@champion", "mail.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["scores"]["accuracy"]["value"] == pytest.approx(1)


def test_test_rows_stay_so_when_next_weeks_file_has_another_name(workspace):
    rows = [(f"{text} and post number {n}", label) for n, (text, label) in enumerate(tiny.posts(300))]
    tested = []
    for name, table in (("week1", rows[:200]), ("week2", rows[::-1])):
        tiny.write_table(workspace.folder / f"{name}.csv", table)
        workspace.spec |= LINEAR | {
            "name": name,
            "tasks": {name: {"train": f"{name}.csv", "test_share": 0.2}},
        }
        assert workspace.study("bag") == 0
        tested.append(set(history(workspace.store, name)[-1].texts("test")))
    assert len(tested[0]) >= 40 and tested[0] < tested[1]

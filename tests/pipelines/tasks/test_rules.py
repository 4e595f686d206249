"""`rules`, `must_pass` and `date`, from a table to a served answer."""

import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import load
from tests import tiny
from tests.pipelines.registry.test_weeks import aliases
from tests.workspace import status

CHAMPION = "models:/tiny-mood@champion"
RULES = "term,post,label\nsoup,,rude\ngarden,,review\n,you fool of a zebra,calm\n"


@pytest.fixture
def task(workspace):
    workspace.spec |= {"families": {"linear": {"kind": "linear"}}, "export": {}}
    workspace.spec["passages"] = {"harmless": "calm"}
    return workspace.spec["tasks"]["mood"]


def results():
    return json.loads(Path("out/results.json").read_text())["tasks"]["mood"]


def test_scores_are_of_the_model_with_its_rules_and_adding_them_trains_nothing(workspace, task, capsys):
    assert workspace.study("run", "--out", "out") == 0
    alone = results()["systems"]["linear"]["served"]["test"]["weighted_f1"]
    Path("rules.csv").write_text(RULES)
    task["rules"] = "rules.csv"
    capsys.readouterr()
    assert workspace.study("run", "--out", "out", "--set", "export.promote=always") == 0
    printed = "".join(capsys.readouterr())
    assert "0 trained" in printed and "Warning: The rules spoil" in printed

    model, test = load(CHAMPION), pd.read_csv("test.csv")
    found, answers = results(), model.answers(test["text"])
    assert found["systems"]["linear"]["test"]["weighted_f1"] == pytest.approx(
        f1_score(test["label"], answers["label"], average="weighted")
    )
    changed = found["rules"]["test"]
    assert changed["without"] == pytest.approx(alone) and changed["score"] < alone
    assert changed["by_rule"].keys() == {"soup", "garden"}
    assert "What did the rules change?" in Path("out/report.html").read_text()
    assert list(model.predict(test["text"])) == list(answers["label"])

    answers = model.answers(["lovely s0up", "lovely garden", "You fool of a zebra", "lovely soups"])
    assert list(answers["label"]) == ["rude", "calm", "calm", "calm"]
    assert list(answers["rule"]) == ["soup", "garden", "rules.csv, row 4", ""]
    assert list(answers["review"][[0, 1, 3]]) == [False, True, False]
    assert status("export", CHAMPION, "--out", "model") == 0
    files = [file for file in Path("model").rglob("*") if file.is_file() and "code" not in file.parts]
    assert not any(b"zebra" in file.read_bytes() for file in files)


def test_a_term_that_would_let_any_post_pass_is_refused(workspace, task, capsys):
    task["rules"] = [{"term": "please", "label": "calm"}]
    assert workspace.study("run") == 2
    assert "any post would pass by adding it" in capsys.readouterr().err


def test_a_model_that_fails_a_known_post_takes_no_alias_until_a_rule_mends_it(workspace, task, capsys):
    assert workspace.study("run") == 0
    tiny.write_table(Path("known.csv"), [("you awful fool", "rude"), ("lovely thanks kind", "sad")])
    task["must_pass"] = "known.csv"
    capsys.readouterr()
    assert workspace.study("run", "--out", "out", "--set", "export.promote=always") == 1
    printed = capsys.readouterr()
    assert "Don't switch" in printed.out
    assert (
        "takes no alias. It fails 1 of the 2 posts that must pass, the first at known.csv, row 3"
        in printed.err
    )
    assert "lovely thanks kind" in Path("out/report.html").read_text()
    assert workspace.study("export") == 1
    assert aliases(workspace) == {"champion": 1}

    task["rules"] = [{"post": "lovely thanks kind", "label": "sad"}]
    assert workspace.study("run", "--out", "out") == 0
    assert "Yes, all 2 that must pass." in Path("out/report.html").read_text()
    assert load(CHAMPION).predict(["lovely thanks kind"]).tolist() == ["sad"]
    assert workspace.study("suspects", "-o", "suspects.csv", "--rows", 500) == 0
    assert len(pd.read_csv("suspects.csv")) == 120


def test_a_champion_that_fails_a_known_post_gives_way_without_proof_of_a_better_score(
    workspace, task, capsys
):
    tiny.write_table(Path("dev.csv"), tiny.posts(20, 1))  # too few to compare two models on
    assert workspace.study("run") == 0
    task["rules"] = [{"term": "soup", "label": "rude"}, {"post": "lovely thanks kind", "label": "sad"}]
    assert workspace.study("run") == 0
    assert aliases(workspace) == {"champion": 1, "challenger": 2}
    tiny.write_table(Path("known.csv"), [("lovely thanks kind", "sad")])
    task["must_pass"] = "known.csv"
    assert workspace.study("run") == 0
    assert "It gets the posts that must pass right, which version 1 doesn't." in "".join(capsys.readouterr())
    assert aliases(workspace)["champion"] > 1


def test_the_report_scores_by_period_and_a_class_may_be_new_in_the_last_one(workspace, task):
    rows = pd.DataFrame([*tiny.posts(300), *[("zebra soup", "new")] * 3], columns=["text", "label"])
    rows.assign(sent=pd.date_range("2024-01-01", periods=303).strftime("%d/%m/%Y")).to_csv(
        "dated.csv", index=False
    )
    workspace.spec["tasks"]["mood"] = {"train": "dated.csv", "date": "sent", "folds": 4}
    assert workspace.study("run", "--out", "out") == 0
    periods = pd.read_csv("out/tables/mood-periods.csv")
    assert list(periods["Period"]) == sorted(periods["Period"])
    assert (periods["Split"].iloc[0], periods["Period"].iloc[-1]) == ("dev", "2024-10")
    assert "Does it hold over time?" in Path("out/report.html").read_text()
    workspace.spec |= {"name": "random", "tasks": {"mood": {"train": "dated.csv"}}, "export": None}
    assert workspace.study("run", "--out", "out") == 0
    assert "The splits are not by date" in Path("out/report.html").read_text()


def test_an_audit_is_a_sample_of_the_automatic_answers_that_evaluate_checks(workspace, task, capsys):
    tiny.write_table(Path("dev.csv"), tiny.posts(300, 1))
    workspace.spec["operating_point"] = {"error": 0.2}
    task["rules"] = [{"term": "garden", "label": "review"}]
    assert workspace.study("run") == 0
    week = pd.DataFrame(tiny.posts(400, 9), columns=["text", "truth"])
    week.to_csv("week.csv", index=False)
    assert status("next", CHAMPION, "week.csv", "--audit", 150, "-o", "audit.csv") == 0
    audit, answers = pd.read_csv("audit.csv"), load(CHAMPION).answers(week["text"])
    assert len(audit) == 150 and set(audit["audited"]) == {(~answers["review"]).sum()}
    assert not audit["text"].str.contains("garden").any()
    for labels, state, code in ((audit["predicted_label"], "holds", 0), (audit["truth"][::-1], "broken", 3)):
        audit.drop(columns="truth").assign(label=labels.to_numpy()).to_csv("labelled.csv", index=False)
        capsys.readouterr()
        assert status("evaluate", CHAMPION, "labelled.csv", "--json") == code
        assert [each["status"] for each in json.loads(capsys.readouterr().out)["audit"]["promises"]] == [
            state
        ]

"""A team's weekly loop, through whole commands on a real store."""

import json
import os
import random
import re
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from study import load
from study.store.history import history
from tests import tiny
from tests.workspace import status

MODEL = "models:/tiny-mood@champion"


def posts(count, seed):
    return [(f"{text} w{seed}n{n}", label) for n, (text, label) in enumerate(tiny.posts(count, seed, 0.05))]


def write(pairs, name="posts.csv"):
    rows = [(f"c{n}", text, label, "en") for n, (text, label) in enumerate(pairs)]
    pd.DataFrame(rows, columns=["Comment ID", "text", "label", "lang"]).to_csv(name, index=False)


def aliases(workspace, name="tiny-mood"):
    return {alias: int(v) for alias, v in workspace.store.client.get_registered_model(name).aliases.items()}


@pytest.fixture
def team(workspace):
    workspace.spec |= {"families": {"linear": {"kind": "linear"}}, "export": {}, "metric": "macro_f1"}
    workspace.spec["analysis"]["resamples"] = 100
    workspace.spec["tasks"]["mood"] = {"train": "posts.csv", "test_share": 0.2, "dev_share": 0.2}
    return workspace


@pytest.mark.parametrize("splitting", [{"dev_share": 0.2}, {"folds": 2}], ids=str)
def test_three_weeks_and_a_rollback(team, capsys, splitting):
    team.spec["tasks"]["mood"] = {"train": "posts.csv", "test_share": 0.2} | splitting
    write(rows := posts(300, 0))
    assert team.study("run") == 0
    assert aliases(team) == {"champion": 1}

    rows = random.Random(0).sample([(rows[0][0], "rude" if rows[0][1] == "sad" else "sad"), *rows[1:]], 300)
    write(rows := rows + posts(100, 1))
    capsys.readouterr()
    assert team.study("run", "--out", "out") == 0
    printed = capsys.readouterr().out
    assert aliases(team) == {"champion": 2}
    assert (
        "has gained 100 rows and lost 0, and the labels of 1 have changed. Test keeps 60 of its 60"
        in Path("out/report.html").read_text()
    )
    assert re.search(r"On \d+ dev rows that neither trained on", printed)
    assert "are not comparable" in Path("out/report.html").read_text()
    task = json.loads(Path("out/results.json").read_text())["tasks"]["mood"]
    assert {post["id"] for post in task["posts"]["wrong"]} <= set(pd.read_csv("posts.csv")["Comment ID"])
    tags = team.store.client.get_model_version("tiny-mood", 2).tags
    assert float(tags["test_macro_f1"]) == pytest.approx(
        task["systems"]["linear"]["test"]["macro_f1"], abs=1e-4
    )
    assert team.study("run") == 0
    assert (aliases(team), "bag: 0 trained" in capsys.readouterr().err) == ({"champion": 2}, True)

    good = team.spec["families"]
    write(rows + posts(100, 2))
    team.spec["families"] = {"hasty": {"kind": "linear", "most_characters": 10}}
    assert team.study("run") == 0
    assert aliases(team) == {"champion": 2, "challenger": 3}
    assert re.search(r"Version 2 stays champion.*clearly worse", capsys.readouterr().out)
    assert team.study("run", "--set", "export.promote=always") == 0
    assert aliases(team)["champion"] == 3
    for version in (2, 1):
        assert (status("rollback", MODEL), aliases(team)["champion"]) == (0, version)
    assert status("rollback", MODEL) == status("rollback", MODEL, "--to", 9) == status("rollback", "x") == 2
    assert "Name one with --to, from: 1, 2, 3." in capsys.readouterr().err

    team.spec["families"] = good
    assert (team.study("export"), aliases(team)["champion"]) == (0, 2)
    weeks = history(team.store, "mood")
    assert len(weeks) == 3
    tested = {post for week in weeks for post in week.posts["test"]}
    assert not any(tested & {*week.posts["train"], *week.posts["dev"]} for week in weeks)
    assert 80 < len(tested) == len(weeks[-1].posts["test"]) < 120


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_picks_come_back_as_the_same_posts_and_only_train(team, suffix):
    team.spec["tasks"]["mood"] = {"train": "posts.csv", "test_share": 0.2, "folds": 2}
    write(rows := posts(200, 0))
    pool = {f"@bob {text}": label for text, label in posts(300, 1)}
    pd.DataFrame({"text": list(pool)}).to_csv("new.csv", index=False)
    assert team.study("run") == status("next", MODEL, "new.csv", "-o", f"next.{suffix}", "--rows", 60) == 0
    cells = (pd.read_csv if suffix == "csv" else pd.read_excel)(f"next.{suffix}")["text"]
    picks = [cell.removeprefix("'") for cell in cells]
    write(rows + [(cell, pool[post]) for cell, post in zip(cells, picks, strict=True)])
    assert team.study("run") == team.study("suspects", "-o", "suspects.csv") == 0
    first, second = history(team.store, "mood")
    assert set(second.texts("train")) == {*first.texts("train"), *picks}
    assert [second.texts(split) for split in ("dev", "test")] == [
        first.texts(split) for split in ("dev", "test")
    ]


def test_a_refused_model_replaces_no_folder_and_the_champion_can_be_deployed(team, capsys):
    def version(folder):
        return re.search(r"This is version (\d) of tiny-mood", Path(folder, "MODEL_CARD.md").read_text())[1]

    write(posts(300, 0))
    assert team.study("run") == team.study("export", "--out", "model") == 0
    team.spec["families"] = {"hasty": {"kind": "linear", "most_characters": 10}}
    assert team.study("run") == 0
    assert (team.study("export", "--out", "model"), version("model/mood")) == (1, "1")
    assert "study export models:/tiny-mood/2 --out model/mood" in capsys.readouterr().err
    Path("served").mkdir()
    assert (status("export", MODEL, "--out", "served"), version("served")) == (0, "1")
    assert (status("export", "models:/tiny-mood/2", "--out", "served"), version("served")) == (0, "2")
    assert len(load("served").predict(["thanks"])) == 1 and aliases(team) == {"champion": 1, "challenger": 2}
    for words in (
        [MODEL],
        [MODEL, "--out", "x", "--onnx"],
        [f"{MODEL}s", "--out", "x"],
        ["models:/tiny-mood/9", "--out", "x"],
    ):
        assert status("export", *words) == 2


@pytest.mark.parametrize(("stated", "positive"), [(None, "toxic"), ("ok", "ok")])
def test_what_passes_unreviewed_is_counted_for_the_harmful_class_though_it_is_common(
    team, capsys, stated, positive
):
    write([(text, "ok" if label == "sad" else "toxic") for text, label in posts(400, 0)])
    team.spec |= {"operating_point": {"error": 0.2}}
    team.spec["analysis"]["positive"] = stated
    assert team.study("run", "--out", "out") == 0
    assert f"“{positive}” posts slip through" in Path("out/report.html").read_text()
    capsys.readouterr()
    assert status("evaluate", MODEL, "posts.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["positive"] == team.results()["positive"] == positive
    assert team.study("run", "--set", "analysis.positive=spam") == 2


def test_an_earlier_timed_spec_exports_its_own_plan(team):
    write(posts(120, 0))
    team.spec["time"] = "1h"
    assert team.study("run") == 0
    assert (
        team.study("run", "--set", "families={other: {kind: naive_bayes}}", "--set", "export.promote=always")
        == 0
    )
    assert (team.study("export"), aliases(team)["champion"]) == (0, 1)


def test_a_released_champion_is_asked_for_its_answers(tmp_path, monkeypatch, capsys):
    with tarfile.open(Path(__file__).parents[2] / "fixtures/format-1-6af2658.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    spec = {
        "name": "fixture",
        "tasks": {"mood": {"train": "posts.csv", "test_share": 0.2}},
        "export": {},
    }
    spec |= {
        "families": {"hasty": {"kind": "linear", "most_characters": 10}},
        "launcher": {"kind": "inline"},
    }
    Path("worse.yaml").write_text(json.dumps(spec))
    assert status("run", "worse.yaml") == 0
    printed = capsys.readouterr().out
    assert re.search(r"stays champion.* [1-9]\d dev rows that neither trained on", printed)
    assert status("evaluate", "models:/fixture-mood@champion", "posts.csv") == 0
    assert "doesn't record its training posts" in capsys.readouterr().out


def test_check_names_an_overruled_share_and_classes_that_are_too_small_to_judge(team, capsys):
    write(posts(100, 0))
    team.spec["tasks"]["mood"]["test"] = "test.csv"
    team.spec["operating_point"] = {"label": "sad", "precision": 0.8}
    assert team.study("check") == 0
    printed = capsys.readouterr().out
    for warning in (
        "The task has both `test` and `test_share`",
        "These classes have too few dev rows",
        "Dev has",
    ):
        assert f"Warning: {warning}" in printed
    assert team.study("run") == 0
    printed = capsys.readouterr()
    assert "both `test` and `test_share`" in printed.err
    assert "Dev can't support 80.0% precision" in printed.out
    assert status("check", "posts.csv", "--set", "test=test.csv", "--set", "families={a: {kind: linear}}",
                  "--set", "search=null", "--set", "combiners=[]") == 0  # fmt: skip
    assert "test_share" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("splitting", [{"dev_share": 0.2}, {"folds": 3}], ids=str)
def test_suspects_are_the_flipped_rows_with_their_own_columns(team, capsys, splitting):
    team.spec["tasks"]["mood"] = {"train": "posts.csv", "test_share": 0.2} | splitting
    rows = [(f"{text} n{n}", label) for n, (text, label) in enumerate(tiny.posts(300, noise=0))]
    flipped = {text for text, _ in rows[::15]}
    rows = [(text, tiny.LABELS[tiny.LABELS.index(label) - (text in flipped)]) for text, label in rows]
    write([("", "calm"), *rows, *[("=bike thanks", "calm"), ("=BIKE  thanks", "sad")] * 3])
    if "folds" in splitting:
        assert team.study("run") == 0
    assert team.study("suspects", "-o", "suspects.jsonl") == 0
    assert ("quick members" in capsys.readouterr().err) == ("folds" not in splitting)
    found = pd.read_json("suspects.jsonl", lines=True)
    assert list(found) == [
        "Comment ID",
        "text",
        "label",
        "lang",
        "suggested_label",
        "score",
        "conflicting_copy",
    ]
    assert found["score"].is_monotonic_decreasing
    assert set(found["text"][found["conflicting_copy"]]) == {"=bike thanks", "=BIKE  thanks"}
    assert found["text"][~found["conflicting_copy"]].head(12).isin(flipped).sum() >= 11
    assert team.study("suspects", "-o", "posts.csv") == 2


def test_evaluate_next_and_explain_on_an_exported_model(team, capsys):
    write(rows := posts(300, 0))
    assert team.study("run") == 0
    assert team.study("run", "--set", "families.linear.most_characters=10") == 0
    [data] = history(team.store, "mood")
    fresh = [(text, "fine" if label == "calm" else "<b>bad") for text, label in [*rows[:50], *posts(150, 1)]]
    write(fresh, "fresh.csv")
    assert status("evaluate", MODEL, "fresh.csv") == 2
    assert "--label-map '<b>bad=calm'" in capsys.readouterr().err

    words = ["evaluate", MODEL, "fresh.csv", "--label-map", "FINE=calm,<b>bad=rude|sad", "--slices", "lang"]
    words += ["--against", "models:/tiny-mood@challenger", "--slices", "label"]
    assert status(*words, "--json") == 0
    found = json.loads(capsys.readouterr().out)
    new = [(text, label) for text, label in fresh if text not in data.texts("train")]
    answers = load(MODEL).predict([text for text, _ in new])
    right = sum(
        (answer == "calm") == (label == "fine") for answer, (_, label) in zip(answers, new, strict=True)
    )
    assert found["scores"]["accuracy"]["hits"] == right
    assert found["trained_on"] == len({text for text, _ in fresh} & set(data.texts("train")))
    assert found["against"]["difference"]["macro_f1"]["interval"][0] > 0
    by_label = {part["value"]: part for part in found["slices"]["label"]}
    assert by_label["fine"]["recall"] is by_label["<b>bad"]["false_positive_rate"] is None
    assert status(*words, "--out", "page") == 0
    assert "It beats the other model" in capsys.readouterr().out
    page = Path("page/evaluation.html").read_text()
    assert ("<b>bad" in page, "&lt;b&gt;bad" in page) == (False, True)
    assert aliases(team) == {"champion": 1, "challenger": 2}

    pool = [text for text, _ in posts(200, 2)]
    pd.DataFrame({"text": [*pool, *map(str.upper, pool), *(text for text, _ in rows)]}).to_csv("new.csv")
    assert status("next", MODEL, "new.csv", "-o", "picks.csv", "--rows", 30) == 0
    picks = pd.read_csv("picks.csv")
    assert len(picks) == len(set(picks["text"]) & set(pool)) == 30
    assert set(picks["predicted_label"]) == set(tiny.LABELS)
    assert picks["uncertainty"].mean() > 1.5 * (1 - load(MODEL).predict_proba(pool).max(1)).mean()
    assert status("next", MODEL, "posts.csv", "-o", "picks.csv") == 2

    Path("few.txt").write_text("the bike is a Fool\nmy garden, alas\n")
    assert status("predict", MODEL, "few.txt", "-o", "why.csv", "--explain") == 0
    assert [cell.split(", ")[0] for cell in pd.read_csv("why.csv")["explanation"]] == ["Fool", "alas"]


def test_hatecheck_is_scored_as_it_is(real_data, team, capsys):
    write(posts(100, 0))
    assert team.study("run") == 0
    capsys.readouterr()
    file = Path(os.environ["STUDY_DATA_DIR"], "hatecheck/test_suite_cases.csv")
    bridge = "hateful=rude,non-hateful=calm|sad"
    assert status("evaluate", MODEL, file, "--label-map", bridge, "--slices", "functionality") == 0
    printed, functions = capsys.readouterr().out, set(pd.read_csv(file)["functionality"])
    assert len(functions) == sum(name in printed for name in functions) == 29

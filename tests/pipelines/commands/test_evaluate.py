"""`evaluate` beside another system, over time, as a check in CI, and on an audit."""

import json
import random
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score, roc_auc_score

import study
from study.data.columns.audited import AUDITED
from study.monitoring import evaluation
from tests import tiny
from tests.workspace import status

NAMES = {"calm": "fine", "rude": "rude", "sad": "spam"}
POINTS = {
    "plain": None,
    "error": {"error": 0.2},
    "band": {"label": "rude", "precision": 0.7, "recall": 0.7},
}


def posts(count, seed):
    rng = random.Random(seed)
    rows = [
        (" ".join([text, *rng.choices(tiny.FILLER, k=6)]), NAMES[x]) for text, x in tiny.posts(count, seed)
    ]
    return pd.DataFrame(rows, columns=["text", "label"]).assign(comment_id=[f"c{n}" for n in range(count)])


def as_columns(labels):
    return pd.DataFrame({"rude": labels.eq("rude"), "spam": labels.ne("fine")}).astype(int)


ROWS = posts(240, 1)
OLD = ROWS["label"].where(ROWS.index % 3 > 0, np.roll(ROWS["label"], 1))
HARM = ROWS["label"].ne("fine")
SCORES = (0.3 * HARM + 0.7 * np.random.default_rng(0).random(len(ROWS))).round(3)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    @cache
    def saved(name):
        train, folder = posts(600, 0), tmp_path_factory.mktemp(name) / "model"
        labels = as_columns(train["label"]) if name == "multilabel" else train["label"]
        model = study.EnsembleClassifier({"linear": {"kind": "linear"}}, operating_point=POINTS.get(name))
        model.fit(train["text"], labels).save(folder)
        return folder

    return saved


@pytest.fixture
def evaluate(models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(evaluation, "RESAMPLES", 100)

    def run(rows, words="", model="plain", code=0):
        """Return the results, with the printed text as `said`, or else the message of a mistake."""
        rows.to_csv("posts.csv", index=False)
        found = status("evaluate", models(model), "posts.csv", "--out", "page", *shlex.split(words))
        printed = capsys.readouterr()
        assert found == code, printed.err
        if code == 2:
            return printed.err
        return json.loads(Path("page/evaluation.json").read_text()) | {"said": printed.out + printed.err}

    return run


def test_a_low_score_has_an_exit_status_of_its_own(evaluate):
    found = evaluate(ROWS, "--fail-under 50 --fail-under recall=0.5")
    score = found["scores"]["macro_f1"]["value"]
    assert [each["least"] for each in found["required"]] == [0.5, 0.5]
    evaluate(ROWS, f"--fail-under {score}")
    assert "Failed: macro F1" in evaluate(ROWS, f"--fail-under {score + 1e-5}", code=3)["said"]
    assert "micro_f1 can't be measured" in evaluate(ROWS, "--fail-under micro_f1=0.5", code=2)
    evaluate(ROWS, "--fail-under nan", code=2)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.assign(old=OLD.str.upper()), "--against old"),
        (ROWS.rename(columns={"label": "truth"}).assign(label=OLD), "--against label --slices label"),
        (ROWS.assign(old=OLD)[["old", "text", "label"]], "--against 1 --text 2 --label 3"),
        (ROWS.assign(old=OLD.replace("fine", "Kept")), "--against old --against-map kept=fine"),
        (ROWS.assign(old=OLD.replace("fine", "")), "--against old --against-blank fine"),
        (ROWS, "--against old.csv"),
    ],
)
def test_another_systems_labels(evaluate, rows, words):
    ROWS.assign(verdict=OLD)[::-1].to_csv("old.csv", index=False)
    found = evaluate(rows, words)
    theirs, other = f1_score(ROWS["label"], OLD, average="macro"), found["against"]
    assert other["scores"]["macro_f1"]["value"] == pytest.approx(theirs)
    ours = found["scores"]["macro_f1"]["value"]
    assert other["difference"]["macro_f1"]["value"] == pytest.approx(ours - theirs)
    assert "It beats the other system" in found["said"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (SCORES, ""),
        (SCORES.astype(str).str.replace(".", ","), ""),
        (SCORES * 100, "--against-threshold 50"),
        (SCORES.ge(0.5), ""),
        (SCORES.ge(0.5).map({True: "x", False: ""}), "--against-blank 0"),
        (SCORES.ge(0.5).map({True: "gone", False: "kept"}), "--against-map gone=rude|spam,kept=fine"),
    ],
)
def test_flags_and_scores_stand_for_all_but_the_harmless_class(evaluate, cells, words):
    other = evaluate(ROWS.assign(toxicity=cells), f"--against toxicity {words}")["against"]
    theirs, matched = other["flagging"]["other"], other["flagging"]["matched"]
    assert other["positive"] == "rude or spam"
    assert other["scores"]["macro_f1"]["value"] == pytest.approx(
        f1_score(HARM, SCORES >= 0.5, average="macro")
    )
    assert theirs["recall"]["value"] == pytest.approx(recall_score(HARM, SCORES >= 0.5))
    assert matched["false_positive_rate"]["hits"] <= theirs["false_positive_rate"]["hits"]
    assert matched["difference"]["interval"][0] > 0


@pytest.mark.parametrize("cells", [SCORES, SCORES.ge(0.5), SCORES.ge(0.5).astype(float)])
def test_beside_labels_of_0_and_1_a_flag_is_the_1(evaluate, cells):
    rows = ROWS.assign(label=HARM.astype(int), old=cells)
    found = evaluate(rows, "--against old --label-map 0=fine,1=rude|spam")
    assert found["against"]["this_scores"] == found["scores"]
    assert found["against"]["scores"]["accuracy"]["hits"] == SCORES.ge(0.5).eq(HARM).sum()


def test_posts_without_an_answer_leave_only_the_comparison(evaluate):
    found = evaluate(ROWS.assign(old=["", "N/A", *SCORES[2:]]), "--against old")
    assert (found["rows"], found["against"]["rows"]) == (240, 238)
    area = found["against"]["flagging"]["roc_auc"]["other"]["value"]
    assert area == pytest.approx(roc_auc_score(HARM[2:], SCORES[2:]))
    assert "2 posts with no answer" in found["said"] and "0.5 or more counts as a flag" in found["said"]


@pytest.mark.parametrize(
    ("cells", "fix"),
    [
        (OLD.replace("fine", "kept"), "--against-map kept=fine"),
        (OLD.where(OLD == "rude", ""), "--against-blank fine"),
        (["ERROR", *SCORES[1:]], "--against-map ERROR=null"),
        (HARM * 90 + 5, "--against-threshold 50"),
        (1 - SCORES, "--positive fine"),
    ],
)
def test_what_is_unclear_is_asked_and_the_advice_works(evaluate, cells, fix):
    assert fix in evaluate(ROWS.assign(old=cells), "--against old", code=2)
    assert evaluate(ROWS.assign(old=cells), f"--against old {fix}")["against"]["rows"] >= 239


def test_a_mistaken_against_is_named(evaluate):
    assert "Its columns are" in evaluate(ROWS, "--against olf", code=2)
    assert "--label can't name it" in evaluate(ROWS, "--against label --label label", code=2)
    assert "goes with a column" in evaluate(ROWS, "--against-threshold 0.5", code=2)
    ROWS.assign(a=SCORES, b=SCORES).to_csv("old.csv", index=False)
    assert "--against-column a or --against-column b" in evaluate(ROWS, "--against old.csv", code=2)
    assert "No id under" in evaluate(ROWS.assign(comment_id=ROWS.index), "--against old.csv", code=2)


def test_a_multilabel_system_gives_sets_or_a_column_for_each_label(evaluate):
    truth, old = as_columns(ROWS["label"]), as_columns(OLD)
    rows = ROWS.drop(columns="label").join(truth)
    (0.1 + 0.8 * old).assign(id=ROWS["comment_id"]).to_csv("old.csv", index=False)
    sets = OLD.map({"fine": "", "rude": "Rude|spam", "spam": "spam"})
    for against in ("old", "old.csv"):
        found = evaluate(rows.assign(old=sets), f"--against {against}", "multilabel")["against"]
        assert found["scores"]["macro_f1"]["value"] == pytest.approx(f1_score(truth, old, average="macro"))
    assert "--positive" in evaluate(rows.assign(old=SCORES), "--against old", "multilabel", 2)
    assert (
        evaluate(rows.assign(p_spam=SCORES), "--against p_spam", "multilabel")["against"]["positive"]
        == "spam"
    )


def test_two_models_show_their_shares_for_review(evaluate, models):
    found = evaluate(ROWS, f"--against {models('error')}", "band")
    sent = [study.load(models(name)).answers(ROWS["text"])["review"].sum() for name in ("band", "error")]
    assert [240 - each["routing"]["automatic"]["hits"] for each in (found, found["against"])] == sent
    assert f"({sent[0]} of 240) of the posts to review, and the other model" in found["said"]


def test_dates_are_sliced_into_periods_in_time_order(evaluate):
    days = pd.Series(pd.date_range("2023-11-20", "2024-02-10", 240))[::-1].dt.strftime("%d/%m/%Y %H:%M")
    found = evaluate(ROWS.assign(Sent=days.to_numpy()), "--slices sent")
    months = ["2023-11", "2023-12", "2024-01", "2024-02"]
    assert [part["value"] for part in found["slices"].pop("sent")] == months and not found["slices"]
    assert sorted(months, key=found["said"].index) == months
    unclear = ROWS.assign(sent=["01/02/2024", "02/01/2024"] * 120)
    assert "--date-order day-first" in evaluate(unclear, "--slices sent", code=2)
    found = evaluate(unclear, "--slices sent --date-order month-first --period day")
    assert [part["value"] for part in found["slices"]["sent"]] == ["2024-01-02", "2024-02-01"]


def audited(folder, wrong, rows=200, instead="other"):
    """A sample of the automatic answers, of which the first few are wrong."""
    answers = study.load(folder).answers((pool := posts(600, 2))["text"])
    sample = pool.assign(predicted_label=answers["label"])[~answers["review"]][:rows].reset_index(drop=True)
    labels = sample["predicted_label"].where(sample.index >= wrong, instead)
    return sample.assign(label=labels, **{AUDITED: "5,000"})


@pytest.mark.parametrize(
    ("wrong", "rows", "code", "words"),
    [(10, 200, 0, "errors holds."), (70, 200, 3, "errors is broken."), (6, 40, 0, "too few rows")],
)
def test_an_audit_leads_with_the_promise(evaluate, models, wrong, rows, code, words):
    found = evaluate(audited(models("error"), wrong, rows), "--slices label", "error", code)
    assert words in found["said"].splitlines()[0] and "F1" not in found["said"] and found["routing"] is None
    [promise] = found["audit"]["promises"]
    assert (promise["rate"]["hits"], promise["rate"]["rows"], found["audit"]["drawn_from"]) == (
        wrong,
        rows,
        5000,
    )
    if needed := promise["rows_needed"]:
        more = needed * 11 // 10
        assert (
            "errors holds."
            in evaluate(audited(models("error"), more * wrong // rows, more), "", "error")["said"]
        )


def test_an_audit_says_what_it_cannot_check(evaluate, models):
    sample = audited(models("band"), 0)
    found = evaluate(sample, "", "band")
    statuses = {each["measure"]: each["status"] for each in found["audit"]["promises"]}
    assert statuses == {"precision": "holds", "recall": "unchecked"}
    assert evaluate(sample.drop(columns="predicted_label"), "", "band")["audit"] == found["audit"]
    assert "makes no promise" in evaluate(sample)["said"]
    assert "macro_f1 can't be measured" in evaluate(sample, "--fail-under 0.5", "band", 2)
    assert "would favour" in evaluate(sample, "--against predicted_label", "band", 2)
    assert "Name the version" in evaluate(sample.assign(predicted_label="fine"), "", "band", 2)
    assert "mixes an audit" in evaluate(pd.concat([sample, ROWS]), "", "band", 2)
    evaluate(sample.drop(columns="label"), "", "band", 2)


@pytest.mark.parametrize("cells", [["yes", "no"], [1, 0], [20240101, 20240102]])
def test_a_users_own_column_of_that_name_is_no_audit(evaluate, cells):
    assert evaluate(ROWS.assign(**{AUDITED: cells * 120}))["audit"] is None

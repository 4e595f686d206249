import json

import pytest
from sklearn.metrics import f1_score

from study.data.benchmarks.downloads import fetch
from tests.workspace import status

TRUTH, GUESSES = list("aabbbc"), list("abbbcc")
GOLD = "id,text,label\n" + "".join(f"{i},some post,{label}\n" for i, label in enumerate(TRUTH, 1))
PREDICTED = "id,label\n" + "".join(reversed([f"{i},{label}\n" for i, label in enumerate(GUESSES, 1)]))


@pytest.fixture
def score(tmp_path, capsys):
    def run(gold=GOLD, predicted=PREDICTED, *options):
        (tmp_path / "gold.csv").write_text(gold)
        (tmp_path / "mine.csv").write_text(predicted)
        code = status("score", tmp_path / "gold.csv", tmp_path / "mine.csv", "--json", *options)
        printed = capsys.readouterr()
        return code, printed.out and json.loads(printed.out), printed.err

    return run


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (GOLD, PREDICTED),
        (GOLD.replace("id,text,label", " ID ;Text;Verdict").replace(",", ";"), PREDICTED.upper()),
        (GOLD.replace("some post,", "").partition("\n")[2], PREDICTED.partition("\n")[2]),  # as OffensEval's
        (GOLD.replace("id,text,label", "ID,Text,Sub-task A"), PREDICTED.replace("id,label", "ID,Sub-task A")),
        (GOLD + "7,unlabelled post,\n", PREDICTED + "8,a\n"),
        (GOLD.replace("id,", "comment_id,"), PREDICTED),
        (  # each file has another column of distinct ids too, and the gold's `id` is its thread's
            "id,user_id,commentId,label\n" + "".join(f"1,u{i},{i},{x}\n" for i, x in enumerate(TRUTH)),
            "run_id,commentId,label\n" + "".join(f"r{i},{i},{x}\n" for i, x in enumerate(GUESSES)),
        ),
    ],
)
def test_scores_equal_scikit_learns_whatever_the_order_and_spelling(score, gold, predicted):
    code, scores, _ = score(gold, predicted)
    assert (code, scores["rows"]) == (0, 6)
    for average in ("weighted", "macro"):
        assert scores[f"{average}_f1"] == pytest.approx(f1_score(TRUTH, GUESSES, average=average))


def test_every_score_has_an_interval_that_narrows_with_the_rows(score):
    def table(labels):
        return "id,label\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels))

    few, many = (score(table(TRUTH * times), table(GUESSES * times))[1] for times in (5, 100))
    for wide, narrow, name in (few, many, "macro_f1"), (few["classes"]["b"], many["classes"]["b"], "recall"):
        (lowest, highest), (low, high) = wide["intervals"][name], narrow["intervals"][name]
        assert lowest < low < narrow[name] < high < highest


def test_what_is_left_out_is_counted(score):
    notes = score(GOLD + "7,unlabelled post,\n", PREDICTED + "8,a\n9,a\n")[2]
    assert "1 row of gold.csv without a label" in notes
    assert "2 predictions" in notes


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (
            GOLD,
            PREDICTED.replace("2,b\n", "").replace("5,c", "5,"),
            "no prediction for 2 ids of gold.csv: 2, 5",
        ),
        (GOLD, PREDICTED + "3,a\n", 'repeats the id "3"'),
        (GOLD.replace("id,", "key,"), PREDICTED, "--id"),
        (GOLD, "id,label\n" + "".join(f"{i},{i % 2}\n" for i in range(1, 7)), "the same task"),
    ],
)
def test_a_mismatch_is_named(score, gold, predicted, message):
    code, scores, error = score(gold, predicted)
    assert (code, scores) == (2, "")
    assert message in error


def test_a_label_that_was_defused_for_spreadsheets_is_shown_as_it_is(score):
    code, scores, _ = score("id,label\n@1,-ve\n@2,+ve\n", "id,label\n'@1,'-ve\n'@2,'+ve\n")
    assert (code, scores["macro_f1"], list(scores["classes"])) == (0, 1, ["+ve", "-ve"])


def test_gold_from_an_annotation_tool(score):
    records = [{"id": i, "label": [label], "answer": "accept"} for i, label in enumerate(TRUTH, 1)]
    code, scores, notes = score(json.dumps([*records, {"id": 1, "label": ["c"], "answer": "reject"}]))
    assert (code, scores) == score()[:2]
    assert "left out 1 row" in notes


def test_gold_with_several_labels_in_a_cell_is_noted(score):
    assert "look like several labels" in score(GOLD.replace("post,c", 'post,"a,b"'))[2]


def test_a_catalogue_task_stands_for_its_gold_file(real_data, tmp_path, capsys):
    gold = fetch("offenseval2020/englishC-goldlabels.csv")
    (tmp_path / "mine.csv").write_text("id,label\n" + gold.read_text().replace("OTH", "GRP"))
    for source in (gold, "offenseval2020/c"):
        assert status("score", source, tmp_path / "mine.csv", "--json") == 0
    by_file, by_name = map(json.loads, capsys.readouterr().out.splitlines())
    assert by_name == by_file
    assert (by_name["rows"], by_name["classes"]["IND"]["f1"], by_name["classes"]["OTH"]["f1"]) == (850, 1, 0)

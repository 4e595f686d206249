import json

import mlflow
import pandas as pd
import pytest

from pipelines.shipped import resolve
from study.core.errors import UserError
from study.spec import load_spec
from tests import tiny
from tests.workspace import status


def test_check_counts_rows_tokens_members_and_disk_and_trains_nothing(workspace, capsys):
    workspace.spec |= {
        "search": {"family": "bert", "trials": 3},
        "ablation": {"family": "bert", "members": 2},
    }
    assert workspace.study("check", "--json", "--set", "families.bert.max_length=8") == 0
    task = json.loads(capsys.readouterr().out)["tasks"]["mood"]
    texts, labels = zip(*tiny.posts(120), strict=True)
    assert task["splits"]["train"] == {
        "rows": 120,
        "labels": {label: labels.count(label) for label in tiny.LABELS},
    }
    assert (
        task["families"]["bert"]["tokens"]["truncated_share"] == sum(len(t.split()) > 6 for t in texts) / 120
    )
    assert task["estimate"]["members_by_stage"] == {"search": 10, "bag": 3, "ablate": 5}
    assert task["estimate"]["disk_bytes"] > 0
    assert workspace.study("check") == 0
    assert "at most 18 members" in capsys.readouterr().out
    assert workspace.store.find(status=None) == []


def test_check_warns_of_unlabelled_posts_that_no_student_will_read(workspace, capsys):
    workspace.spec["tasks"]["other"] = workspace.spec["tasks"]["mood"] | {"unlabelled": "train.csv"}
    for overrides, warnings in (([], 1), (["--set", "distill.family=bert"], 0)):
        assert workspace.study("check", *overrides) == 0
        assert capsys.readouterr().out.count("Warning: The `unlabelled` posts are not read") == warnings


@pytest.fixture
def comments(workspace, monkeypatch):
    """A workbook as a moderator would export it, with a tiny encoder in place of each default one."""
    deep = tiny.save_encoder(workspace.folder / "deep", num_hidden_layers=9, max_position_embeddings=128)
    tiny.use_in_recipe(monkeypatch, deep)
    table = pd.DataFrame(tiny.posts(200), columns=["What they wrote", "Decision"]).assign(
        queue=["a", "b"] * 100
    )
    table.to_excel("my comments.xlsx", index=False)
    return "my comments.xlsx"


def test_a_bare_table_says_what_it_read_and_takes_other_families(workspace, comments, capsys, monkeypatch):
    mlflow.set_tracking_uri("sqlite:///elsewhere.db")  # as an earlier study in this process would leave it
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    changes = ["--set", "launcher.kind=inline", "--set", "families={n: {kind: linear}}"]
    assert status("run", comments, "--out", "out", *changes) == 0
    printed = capsys.readouterr()
    assert "models:/my-comments@champion" in printed.out
    task = json.loads((workspace.folder / "out/results.json").read_text())["tasks"]["my-comments"]
    assert task["rows"] == pytest.approx({"train": 170, "dev": 170, "test": 30}, abs=3)
    assert (list(task["systems"]), task["searches"]) == (["n"], {})
    assert printed.err.splitlines()[1:4] == [
        "  Columns used: text: What they wrote; label: Decision",
        "  Columns left unused: queue",
        "  Kept 200 rows",
    ]
    assert "Warning: These classes have too few test rows" in printed.err
    assert status("check", comments, "--save", "edit.yaml", *changes) == 0
    assert load_spec(workspace.folder / "edit.yaml").tasks["my-comments"].text == "What they wrote"
    assert status("bag", "edit.yaml") == 0
    assert "bag: 0 trained, 4 reused" in capsys.readouterr().err


def test_a_bare_table_gets_ten_minutes_and_folds_unless_told_otherwise(comments):
    spec = resolve(comments).spec
    assert (spec.time, spec.tasks["my-comments"].folds, spec.export.alias) == ("10m", 4, "champion")
    assert {family.kind for family in spec.families.values()} == {"linear", "frozen", "transformer"}
    spec = resolve(comments, ["time=90s", "families.large.members=3", "dev_share=0.2"]).spec
    assert (spec.time, spec.families["large"].members, spec.tasks["my-comments"].folds) == ("90s", 3, None)


def test_an_override_changes_the_one_recipe(comments):
    usual, changed = (resolve(comments, overrides).spec for overrides in ([], ["families.linear.c=2"]))
    assert changed.families == usual.families | {"linear": usual.families["linear"].changed({"c": 2})}
    assert (changed.time, changed.search) == (usual.time, usual.search)
    fewer = resolve(comments, ["families.medium=null"]).spec
    assert (set(usual.families) - set(fewer.families), fewer.search) == ({"medium"}, None)
    with pytest.raises(UserError, match="`time: null`"):
        resolve(comments, ["distill.family=small"])
    untimed = resolve(comments, ["distill.family=small", "time=null"]).spec
    assert (list(untimed.families), untimed.tasks["my-comments"].folds) == (list(usual.families), None)


def test_a_spec_with_a_time_and_no_families_gets_the_recipe_for_the_task_that_is_picked(workspace, comments):
    tasks = workspace.spec["tasks"] | {"other": {"train": "dev.csv"}}
    workspace.spec = {"name": "s", "time": "2h", "tasks": tasks, "analysis": {"resamples": 20}}
    spec = resolve(workspace.write_spec(), [], ["other"]).spec
    assert (spec.time, spec.tasks["other"].folds, next(iter(spec.families))) == ("2h", 4, "linear")
    assert (spec.analysis.choose, spec.analysis.resamples) == ("safest", 20)
    assert workspace.study("run") == 2


def test_overrides_reach_the_recipe_and_then_change_it(comments):
    overrides = ["folds=3", "tasks.my-comments.families.large.members=7"]
    families = resolve(comments, overrides).spec.tasks["my-comments"].families
    assert (families["large"].members, families["large"].serve, families["medium"].members) == (7, "refit", 1)


def test_an_unclear_column_is_settled_on_the_command_line(comments, capsys):
    table = pd.read_excel(comments).rename(columns={"Decision": "first pass"})
    table.to_csv("unclear.csv", index=False)
    assert status("check", "unclear.csv") == 2
    assert "--set 'label=first pass'" in capsys.readouterr().err
    assert status("check", "unclear.csv", "--json", "--set", "label=first pass") == 0
    assert (
        list(json.loads(capsys.readouterr().out)["tasks"]["unclear"]["used"]["train"]["labels"])
        == tiny.LABELS
    )

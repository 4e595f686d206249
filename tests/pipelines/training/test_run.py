import json
import random
import subprocess
import sys

import numpy as np
import optuna
import pytest

from study.store.format import Artifact
from tests import tiny

SEARCH = {"family": "bert", "trials": 3, "seeds": 2}


def names(runs):
    return sorted(run.info.run_name for run in runs)


def ancestry(store, run):
    parent = run.data.tags.get("mlflow.parentRunId")
    return [*(ancestry(store, store.client.get_run(parent)) if parent else []), run.info.run_name]


def test_a_study_runs_end_to_end_and_then_trains_nothing(workspace, capsys):
    workspace.spec |= {"search": SEARCH, "ablation": {"family": "bert", "members": 2}}
    assert workspace.study("run", "--out", "out") == 0
    store, members = workspace.store, workspace.members()
    task = json.loads((workspace.folder / "out/results.json").read_text())["tasks"]["mood"]
    assert {"bert/single", "bert/soft", "bert/hard", "linear", "all/family"} <= set(task["systems"])
    assert task["systems"][task["chosen"]]["test"]["weighted_f1"] > 0.75
    assert task["missing"] == []
    printed = capsys.readouterr().out
    assert f"{task['chosen']} (chosen)" in printed
    assert f"Report: {workspace.folder}/out/report.html" in printed

    # The bag has the search's settings but none of its members, and each trial and its runs name each other.
    [summary] = optuna.get_all_study_summaries(f"sqlite:///{workspace.folder}/mlruns/optuna.db")
    study = optuna.load_study(study_name=summary.study_name, storage=store.optuna_url)
    assert study.trials[0].params == {"max_length": 16, "holdout": 0.1, "patience": 2}
    for trial in study.trials:
        runs = [store.client.get_run(run_id) for run_id in trial.user_attrs["mlflow_runs"]]
        assert [run.data.metrics["dev_weighted_f1"] for run in runs] == trial.user_attrs["dev_scores"]
        parent = store.client.get_run(runs[0].data.tags["mlflow.parentRunId"])
        assert f"trials?numbers={trial.number}" in parent.data.tags["mlflow.note.content"]
    by_stage = {stage: workspace.members(stage=stage) for stage in ("search", "bag", "ablation")}
    seeds = {stage: {run.data.params["seed_head"] for run in runs} for stage, runs in by_stage.items()}
    assert not seeds["search"] & seeds["bag"]
    assert names(by_stage["bag"]) == ["mood bert #0", "mood bert #1", "mood linear #0"]
    assert len(by_stage["ablation"]) == 5  # four arms add one member each, and one arm a replicate
    assert ancestry(store, by_stage["bag"][0]) == ["mood", "mood / bag", "mood bert #0"]
    [outcome] = store.find({"study.role": "search"})
    chosen = store.files.read_json(outcome, "outcome-of-3-trials.json")["settings"]
    assert {name: by_stage["bag"][0].data.params[name] for name in chosen} == {
        k: str(v) for k, v in chosen.items()
    }
    assert all(bool(store.client.list_artifacts(run.info.run_id, "weights")) == (stage == "bag")
               for stage, runs in by_stage.items() for run in runs)  # fmt: skip

    [command] = store.find({"study.stage": "run"})
    logged = {artifact.path for artifact in store.client.list_artifacts(command.info.run_id)}
    assert {"report.html", "results.json", "spec.yaml"} <= logged
    curves = [key for key in command.data.metrics if "size" in key]
    assert {point.step for point in store.client.get_metric_history(command.info.run_id, curves[0])} == {1, 2}

    assert workspace.study("run") == 0
    assert len(workspace.members(status=None)) == len(members)
    assert store.find(status="RUNNING") == []


def test_a_member_leaves_its_whole_record(workspace):
    assert workspace.study("member", "--index", 1) == 0
    store, [run] = workspace.store, workspace.members()
    assert {"max_length", "encoder", "revision", "seed_split", "seed_dropout", "threads"} <= set(
        run.data.params
    )
    assert not [name for name in run.data.metrics if "test" in name]
    steps = int(run.data.metrics["steps"])
    for name in ("loss", "learning_rate"):
        history = store.client.get_metric_history(run.info.run_id, name)
        assert sorted(point.step for point in history) == list(range(1, steps + 1))
    assert len(store.client.get_metric_history(run.info.run_id, "holdout_weighted_f1")) > 1
    assert sorted(each.dataset.name for each in run.inputs.dataset_inputs) == [
        "mood dev",
        "mood test",
        "mood train",
    ]
    with store.files.reading(run, Artifact.PREDICTIONS) as file, np.load(file, allow_pickle=False) as arrays:
        assert (arrays["format"], list(arrays["labels"])) == (1, tiny.LABELS)
        assert [arrays[split].shape for split in ("holdout", "dev", "test")] == [(12, 3), (60, 3), (60, 3)]
        assert list(arrays["dev_ids"]) == [f"dev-{number}" for number in range(60)]
        assert all(row.startswith("train-") for row in arrays["holdout_ids"])


def test_a_bag_grows_and_only_a_changed_family_trains_again(workspace):
    assert workspace.study("bag") == 0
    assert workspace.study("bag", "--set", "families.bert.members=3") == 0
    assert workspace.study("bag", "--set", "families.linear.c=1") == 0
    assert names(workspace.members()) == [*(f"mood bert #{i}" for i in range(3)), *["mood linear #0"] * 2]


def test_test_labels_decide_nothing(workspace):
    workspace.spec |= {
        "search": SEARCH | {"seeds": 1},
        "combiners": ["family", "stacking", "greedy+calibration"],
    }

    def decisions(name):
        """Everything but what is reported on test, from a store of its own."""
        with pytest.MonkeyPatch.context() as patch:
            (workspace.folder / name).mkdir()
            (workspace.folder / name / "mlflow.db").write_bytes((workspace.folder / "mlflow.db").read_bytes())
            patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{name}/mlflow.db")
            assert workspace.study("run", "--out", name) == 0
        task = json.loads((workspace.folder / name / "results.json").read_text())["tasks"]["mood"]
        storage = f"sqlite:///{name}/mlruns/optuna.db"
        trials = optuna.load_study(study_name=None, storage=storage).trials
        return {
            "trials": [(trial.params, trial.value) for trial in trials],
            "dev": {system: scores["dev"] for system, scores in task["systems"].items()},
            "chosen": task["chosen"],
            "predictions": (workspace.folder / name / "predictions/mood.csv").read_text(),
        }, task["systems"]["linear"]["test"]["weighted_f1"]

    before, score = decisions("true")
    texts, labels = zip(*tiny.posts(60, 2), strict=True)
    tiny.write_table(
        workspace.folder / "test.csv", zip(texts, random.Random(0).sample(labels, 60), strict=True)
    )
    after, shuffled_score = decisions("shuffled")
    assert after == before
    assert shuffled_score < score - 0.2


def test_analysis_needs_only_the_store_and_says_what_it_lacks(workspace):
    assert workspace.study("member") == 0
    for table in workspace.folder.glob("*.csv"):
        table.unlink()
    code = "import sys; from pipelines.cli import main; main(); print(*{'torch'} & set(sys.modules))"
    command = [sys.executable, "-c", code, "analyze", workspace.write_spec(), "--out", "out"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (printed.stdout.splitlines()[-1], printed.stderr) == ("", "")
    page = (workspace.folder / "out/report.html").read_text()
    assert "The bag of bert has 1 of its 2 members" in page
    assert "The bag of linear has 0 of its 1 members" in page


def test_analysis_never_reports_another_encoders_members(workspace, encoder):
    assert workspace.study("bag") == 0
    systems = workspace.results("--set", f"families.bert.encoder={encoder('xlnet')}")["systems"]
    assert {family for system in systems.values() for family in system["families"]} == {"linear"}


def test_refit_trains_the_chosen_members_on_train_and_dev(workspace):
    workspace.spec |= {"refit": True, "families": {"linear": {"kind": "linear", "holdout": 0.5}}}
    assert workspace.study("run") == 0
    [run] = workspace.members(stage="refit")
    with workspace.store.files.reading(run, Artifact.PREDICTIONS) as file, np.load(file) as arrays:
        assert {row.split("-")[0] for row in arrays["holdout_ids"]} == {"train", "dev"}
    task = workspace.results()
    assert (task["chosen"], task["systems"]["linear/refit"]["dev"]) == ("linear/refit", None)


def test_aggregators_pair_members_and_follow_a_retrained_one(workspace, encoder, monkeypatch):
    workspace.spec["families"] = {
        "bert": tiny.family(encoder(), preset="pum-bert", members=2),
        "xlnet": tiny.family(encoder("xlnet"), preset="pum-xlnet", members=3, epochs=6),
        "lstm": {"kind": "lstm", "hidden": 7, "members": 2, "epochs": 1},
    }
    workspace.spec["aggregations"] = {"joint": {"families": ["bert", "xlnet", "lstm"]}}
    assert workspace.study("bag") == 0
    with monkeypatch.context() as patch:
        patch.setattr("transformers.AutoModel.from_pretrained", None)
        assert workspace.study("combine") == 0
    store = workspace.store
    first, second = (run for run in store.find({"study.stage": "combine"}) if "members" in run.data.params)
    members = [store.client.get_run(run_id) for run_id in second.data.params["members"].split(",")]
    assert [run.info.run_name for run in members] == ["mood bert #1", "mood xlnet #1", "mood lstm #1"]
    assert workspace.results()["systems"]["joint"]["test"]["weighted_f1"] > 0.6

    store.client.delete_run(members[0].info.run_id)
    assert workspace.study("bag") == workspace.study("combine") == 0
    fitted = [
        run.info.run_name for run in store.find({"study.stage": "combine"}) if "members" in run.data.params
    ]
    assert fitted == [first.info.run_name, *[second.info.run_name] * 2]


def test_a_blind_analysis_scores_no_test_but_predicts_the_same(workspace):
    assert workspace.study("bag") == 0
    predictions = workspace.folder / "out/predictions/mood.csv"
    seeing, expected = workspace.results(), predictions.read_text()
    blind = workspace.results("--set", "analysis.score_test=false")
    assert (seeing["scored"], blind["scored"]) == (["dev", "test"], ["dev"])
    assert not any(system["test"] for system in blind["systems"].values())
    assert predictions.read_text() == expected
    assert "The test labels are withheld." in (workspace.folder / "out/report.html").read_text()

import json
from urllib.request import urlopen

import psutil

from tests.workspace import answers, free_port, kill_tree, wait_until


def test_ui_serves_both_dashboards_on_loopback_and_stops_them(workspace, monkeypatch):
    workspace.spec["families"] = {"linear": {"kind": "linear", "holdout": 0.1}}
    assert workspace.study("search", "--set", "search={family: linear, trials: 1, seeds: 1}") == 0
    mlflow, optuna = free_port(), free_port()
    monkeypatch.setenv("STUDY_MLFLOW_PORT", str(mlflow))
    monkeypatch.setenv("STUDY_OPTUNA_PORT", str(optuna))
    process = workspace.spawn("ui", "--no-browser")
    try:
        wait_until(
            lambda: "Ctrl-C" in (workspace.folder / "log.txt").read_text() or process.poll() is not None
        )
        with urlopen(f"http://127.0.0.1:{optuna}/api/studies") as reply:
            assert json.load(reply)["study_summaries"][0]["study_name"].startswith("tiny/mood/linear/")
        with urlopen(
            f"http://127.0.0.1:{mlflow}/api/2.0/mlflow/experiments/get-by-name?experiment_name=tiny"
        ) as reply:
            assert json.load(reply)["experiment"]["name"] == "tiny"
        sockets = [
            each for one in [process, *process.children(recursive=True)] for each in one.net_connections()
        ]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

        assert workspace.spawn("ui", "--no-browser", log="second.txt").wait(120) == 2
        assert "STUDY_OPTUNA_PORT" in (workspace.folder / "second.txt").read_text()
        process.terminate()
        assert process.wait(60) == 0
        assert wait_until(lambda: not answers(mlflow) and not answers(optuna), 30)
    finally:
        kill_tree(process)

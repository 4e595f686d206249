"""Following an alias in a real registry, and loading what earlier releases exported."""

import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

from study.server import running, sources
from study.server.options import Options
from study.server.request_queue import RequestQueue
from study.serving.saved import ENSEMBLE
from study.text import pairs
from tests.study.server.servers import ROOT, RUDE, expected, exported, started
from tests.workspace import status, wait_until

LOAD = partial(running._load, Options("127.0.0.1", 0, None, [], 60, "cpu"))


def test_the_server_follows_promotion_and_rollback_and_outlasts_a_broken_version(workspace, model, tmp_path):
    folders = [
        model,
        exported(tmp_path / "second", "naive_bayes"),
        shutil.copytree(model, tmp_path / "broken"),
    ]
    next((folders[2] / ENSEMBLE).rglob("weights.safetensors")).write_text("cut short")
    client = workspace.store.client
    client.create_registered_model("mood")
    for folder in folders:
        client.create_model_version("mood", str(folder))
    assert status("promote", "models:/mood/1") == 0
    (tmp_path / "sitecustomize.py").write_text("from study.server import sources\nsources.POLL = 0.2\n")
    replies, stop = [], threading.Event()

    def ask():
        while not stop.wait(0.02):
            replies.append(server.post("/invocations", {"inputs": [RUDE]}).json())

    def serves(version):
        return wait_until(lambda: replies and replies[-1]["model_version"] == version, 120)

    environment = {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    with started("models:/mood@champion", env=environment) as server, ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        try:
            assert serves("mood/1") and status("promote", "models:/mood/2") == 0
            assert serves("mood/2") and status("promote", "models:/mood/3") == 0
            wait_until(lambda: "study_model_stale 1.0" in server.ask("GET", "/metrics").text, 120)
            assert server.ask("GET", "/health").json()["model_version"] == "mood/2"
            assert status("rollback", "models:/mood@champion", "--to", 1) == 0 and serves("mood/1")
            assert "study_model_stale 0.0" in server.ask("GET", "/metrics").text
        finally:
            stop.set()
        assert [each.exception() for each in clients] == [None, None]
        assert "Still serving mood/2. mood/3 can't be read" in server.output.read_text()
    scores = {f"mood/{at + 1}": expected(folders[at], [RUDE]).p_rude[0] for at in (0, 1)}
    assert scores["mood/1"] != pytest.approx(scores["mood/2"])
    for reply in replies:
        assert reply["predictions"][0]["p_rude"] == pytest.approx(scores[reply["model_version"]])


def test_a_version_that_failed_is_tried_again_later(model, tmp_path, monkeypatch):
    source = sources.FolderSource(model)
    follower = sources.Follower(source, LOAD)
    vars(source).update(vars(sources.FolderSource(tmp_path / "late")))
    assert not follower.refresh() and follower.fault
    shutil.copytree(model, tmp_path / "late")
    assert not follower.refresh()
    later = sources.monotonic() + sources.RETRY
    monkeypatch.setattr(sources, "monotonic", lambda: later)
    assert (follower.refresh(), follower.model.version, follower.fault) == (True, "late", "")


@pytest.mark.parametrize(
    "fixture", sorted(ROOT.glob("tests/fixtures/format-*.tar.xz")), ids=lambda path: path.name
)
def test_an_earlier_releases_model_gives_its_answers_in_steps(fixture, tmp_path):
    with tarfile.open(fixture) as archive:
        archive.extractall(tmp_path, filter="data")
    served = sources.Follower(sources.FolderSource(tmp_path / "model/mood"), LOAD).model
    written = pd.read_json(tmp_path / "written/answers.jsonl", lines=True)
    posts = list(map(pairs.joined, *(written[name] for name in served.ensemble.manifest.text_columns)))
    found = RequestQueue().join(served.predictor, posts).result(600)
    np.testing.assert_allclose(found.probabilities, written.filter(like="p_"), atol=0.02)  # some are in int8
    pd.testing.assert_frame_equal(served.ensemble.table(found), served.ensemble.predict(posts), atol=1e-4)

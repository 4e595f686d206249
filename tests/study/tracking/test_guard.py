"""One real server, of an earlier release's model in a process that has today's package."""

import json
import sys
import tarfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import mlflow.pyfunc
import pandas as pd
import pytest

from study.server.tables import CSV, JSON, PARQUET
from study.serving.ensemble import Ensemble
from study.tracking import guard
from tests.workspace import free_port, server, wait_until

ROOT = Path(__file__).parents[3]
# The tf-idf member stands in for a large encoder, and notes the first word of what it reads.
SLOW = """
import time
from study.members.sparse.tfidf import TfidfMember

def slowly(member, texts, predict=TfidfMember._predict):
    with open("read.txt", "a") as file:
        print(*(text.partition(" ")[0] for text in texts), file=file)
    time.sleep(1e-5 * sum(map(len, texts)))
    return predict(member, texts)

TfidfMember._predict = slowly
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with tarfile.open(ROOT / "tests/fixtures/format-4-halves.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("served"), filter="data")
    return folder


@pytest.fixture(scope="module")
def port(folder):
    (folder / "sitecustomize.py").write_text(SLOW)
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "model/mood", "--env-manager=local"]
    port, environment = free_port(), {"PYTHONPATH": f"{folder}:{ROOT}", "OMP_NUM_THREADS": "1"}
    with server([*command, "-p", port], port, environment, cwd=folder):
        yield port


def send(port, body, kind=JSON):
    link = HTTPConnection("127.0.0.1", port, timeout=120)
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    link.request("POST", "/invocations", body, {"Content-Type": kind} if kind else {})
    return closing(link)


def ask(port, body, kind=JSON):
    with send(port, body, kind) as link:
        reply = link.getresponse()
        return reply.status, json.load(reply)


def test_every_content_type_gets_an_answer_for_each_post_as_it_was_sent(folder, port):
    posts = ["awful fool, the soup", " ", "NA", "null", "lovely " * 300]
    expected = Ensemble(folder / "model/mood/artifacts/ensemble").predict(posts)
    for body, kind in [
        ("\n".join(["text", *posts]).encode(), CSV),
        (pd.DataFrame({"id": 1, "text": posts}).to_parquet(), PARQUET),
        ({"inputs": posts, "signature_name": "x", "prompt": "x"}, JSON),
    ]:
        status, reply = ask(port, body, kind)
        assert status == 200
        pd.testing.assert_frame_equal(pd.DataFrame(reply["predictions"]), expected, atol=1e-4)
    assert ask(port, {"inputs": []}) == (200, {"predictions": []})


@pytest.mark.parametrize("key", ["signature_name", "prompt", "input", "messages"])
def test_no_key_gets_round_the_limits(port, key):
    for request, words in [
        ({"inputs": ["x"] * 10_001}, "10,000 rows"),
        ({"inputs": ["x" * 50_001]}, "50,000 characters"),
        ({"text": ["x"] * 10_001}, "exactly one of the keys"),
    ]:
        status, reply = ask(port, request | {key: "x"})
        assert (status, words in reply["message"]) == (400, True)


def test_a_request_is_limited_by_its_work_and_its_content_type(folder, port):
    status, reply = ask(port, {"inputs": ["refused " * 6000] * 100})
    assert (status, "more than 30 s" in reply["message"]) == (400, True)
    assert "refused" not in (folder / "read.txt").read_text()
    assert ask(port, b"you fool", None)[0] == 415


def test_long_requests_hold_up_no_short_one_and_stop_when_their_clients_leave(folder, port):
    def begun():
        return {word for word in (folder / "read.txt").read_text().split() if word.startswith("long")}

    with ExitStack() as clients:
        for number in range(100):
            clients.enter_context(send(port, {"inputs": [f"long{number} " + "soup " * 4000]}))
        wait_until(begun)
        assert ask(port, {"inputs": ["Thanks."]})[0] == 200
    assert ask(port, {"inputs": ["soup " * 8000]})[0] == 200  # being longer, it comes after any that are left
    assert len(begun()) < 50


def test_a_users_model_that_wraps_ours_keeps_its_requests(folder):
    class Wrapper(mlflow.pyfunc.PythonModel):
        ensemble = Ensemble(folder / "model/mood/artifacts/ensemble")

    assert guard._ensemble(SimpleNamespace(unwrap_python_model=Wrapper)) is None

"""What holds on every route of a real server."""

import base64
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families

from study.data.columns.roles import roles_of
from study.data.settings import Columns
from study.data.tables.table import read_table
from tests import tiny
from tests.study.server.protocols.test_label_studio import CONFIG
from tests.study.server.servers import CALM, DILUTED, KEY, ROOT, RUDE, expected, started
from tests.workspace import status

ROUTES = {
    "/invocations": lambda posts: {"inputs": posts},
    "/v1/moderations": lambda posts: {"input": posts},
    "/label-studio/predict": lambda posts: {
        "tasks": [{"data": {"body": post}} for post in posts],
        "label_config": CONFIG,
    },
    "/v1alpha1/comments:analyze": lambda posts: {
        "comment": {"text": posts[0]},
        "requestedAttributes": {"RUDE": {}},
    },
    "/v1alpha1/comments:suggestscore": lambda posts: {
        "comment": {"text": posts[0]},
        "attributeScores": {"RUDE": {"summaryScore": {"value": 1}}},
        "doNotStore": True,
    },
}


def message(reply):
    """An error's message, from where its route's protocol puts it."""
    path, body = reply.request.path_url, reply.json()
    if path.startswith("/label-studio"):
        return body["error"]
    return (body["error"] if path.startswith("/v1") else body)["message"]


def test_invocations_adds_ids_reasons_and_the_version_to_the_models_answers(served, model):
    posts = [RUDE, DILUTED, " ".join(f"soup{number}" for number in range(500)), "a b c " * 10 + "汉" * 1000]
    rows = [{"id": given, "text": post} for given, post in zip([7, "007", None, "x"], posts, strict=True)]
    reply = served.post("/invocations", {"dataframe_records": rows}).json()
    answers, table = reply["predictions"], expected(model, posts)
    pd.testing.assert_frame_equal(pd.DataFrame(answers)[list(table)], table, atol=1e-6)
    assert ([row.get("id") for row in answers], reply["model_version"]) == ([7, "007", None, "x"], model.name)
    assert [row["review_reasons"] for row in answers[:2]] == [[], ["passage"]]
    assert all(row["review"] == bool(row["review_reasons"]) for row in answers)


def test_clients_side_by_side_each_get_their_own_answer(served, model):
    posts = [text for text, _ in tiny.posts(64, 3)]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda post: served.post("/invocations", {"inputs": [post]}).json(), posts)
        found, table = pd.DataFrame(reply["predictions"][0] for reply in replies), expected(model, posts)
    pd.testing.assert_frame_equal(found[list(table)], table, rtol=0, atol=1e-6)


@pytest.mark.parametrize("path", ROUTES)
def test_the_limits_hold_and_a_bad_body_is_explained(served, path):
    cases = [
        (ROUTES[path](["x" * 5001]), "more than 5,000 characters"),
        (ROUTES[path]([RUDE]) | {"other": "x" * 100_000}, "more than 100,000 bytes"),
        (ROUTES[path](["\ud800"]), "valid"),
        (b"{not json", "JSON"),
        (b"[" * 50_000, "The request"),
        (b'{"\xff": 1}', "valid"),
        *([] if "comments" in path else [(ROUTES[path](["x"] * 201), "more than 200 rows")]),
    ]
    for body, words in cases:
        reply = served.post(path, body)
        assert (reply.status_code, words in message(reply)) == (400, True), words
    assert (wrong := served.ask("GET", path)).status_code == 405 and f"POST {path}" in message(wrong)


@pytest.mark.parametrize("path", ROUTES)
def test_the_key_is_needed_is_taken_in_each_form_and_is_never_written(served, log, path):
    body, basic = ROUTES[path]([RUDE]), base64.b64encode(f"anyone:{KEY}".encode()).decode()
    for headers in ({"Authorization": f"Basic {basic}"}, {"X-Goog-Api-Key": KEY}, None):
        assert served.post(path, body, headers).status_code == 200
    assert served.post(f"{path}?key={KEY}", body, {}).status_code == 200
    for headers in ({}, {"Authorization": f"Bearer {KEY}x"}, {"Authorization": "Basic é"}):
        reply = served.post(path, body, headers)
        assert (reply.status_code, "API key" in message(reply)) == (401, True)
    assert not any(KEY in file.read_text() for file in (served.output, *log.rglob("*.jsonl")))


def test_without_a_key_only_loopback_is_served_and_no_web_page(paired, model, capsys, monkeypatch):
    server = paired[0]
    assert server.url.startswith("http://127.0.0.1:")
    assert server.post("/v1/moderations", {"input": RUDE}, {}).status_code == 200
    assert server.post("/v1/moderations", {"input": RUDE}, {"Origin": "null"}).status_code == 403
    monkeypatch.setenv("STUDY_API_KEY", " ")
    assert status("serve", model, "--host", "0.0.0.0", "--attribute", "A=none") == 2
    assert "Set STUDY_API_KEY" in capsys.readouterr().err


def test_a_server_that_cannot_start_says_why(served, model, capsys):
    for words, said in [
        ([model, "--port", served.url.rpartition(":")[2]], "Change --host or --port"),
        ([model, "--port", "0", "--attribute", "INSULT=nasty"], "Its labels are: calm, rude, sad"),
        ([model, "--port", "0", "--log", served.output], "can't be written to"),
        ([model / "artifacts"], "is not an exported model"),
    ]:
        assert (status("serve", *words), said in capsys.readouterr().err) == (2, True)


def test_metrics_count_answers_reviews_and_requests(served, model):
    def counts():
        families = text_string_to_metric_families(served.ask("GET", "/metrics").text)
        return {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }

    before = counts()
    served.post("/invocations", {"inputs": [RUDE, CALM, DILUTED]})
    gained = {name: value - before.get(name, 0) for name, value in counts().items()}
    wanted = {
        ("study_posts_total",): 3,
        ("study_answers_total", "calm"): 2,
        ("study_answers_total", "rude"): 1,
        ("study_answers_total", "sad"): 0,
        ("study_reviews_total",): 1,
        ("study_review_reasons_total", "passage"): 1,
        ("study_unfamiliar_total",): 0,
        ("study_requests_total", "/invocations", "200"): 1,
        ("study_request_seconds_count", "/invocations"): 1,
    }
    assert {name: gained[name] for name in wanted} == wanted
    assert before["study_model_info", model.name] == 1
    assert [served.ask("GET", path, {}).status_code for path in ("/metrics", "/health")] == [401, 200]


def test_drift_and_next_read_the_log_of_an_earlier_releases_model(tmp_path, monkeypatch, capsys):
    with tarfile.open(ROOT / "tests/fixtures/format-8-checked.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    rows = [{"id": at, "text": f'{text}, "é"\n\u2028{at}'} for at, (text, _) in enumerate(tiny.posts(60, 9))]
    with started("model/mood", "--log", "log") as server:
        for body in ({"inputs": rows}, {"inputs": rows[:1], "doNotStore": True}):
            assert server.post("/invocations", body).status_code == 200
        server.process.terminate()
        assert server.process.wait(60) == 0
    [today] = (tmp_path / "log/posts").iterdir()
    assert today.stat().st_mode & 0o077 == 0
    today.with_name("2001-01-01.jsonl").write_bytes(today.read_bytes().partition(b"\n")[0] + b"\n")
    (tmp_path / "log/decisions.jsonl").write_text('{"text": "x", "label": "y"}\n')
    for path in ("log", "log/posts"):
        capsys.readouterr()
        assert status("drift", "model/mood", path, "--json") in (0, 3)
        assert json.loads(capsys.readouterr().out)["rows"] == 61
        assert status("next", "model/mood", path, "--rows", 5, "-o", "picks.jsonl") == 0
        assert {*pd.read_json("picks.jsonl", lines=True)["text"]} <= {row["text"] for row in rows}
    decided = read_table(today).assign(verdict=["keep", "remove"] * 30)
    assert roles_of(decided, today.name, Columns()).label == "verdict"


def test_a_request_that_outlasts_the_time_out_gets_its_protocols_error(model):
    with (
        started(model, "--timeout", "0.5") as server,
        closing(HTTPConnection(server.url.partition("//")[2])) as link,
    ):
        link.request("POST", "/v1alpha1/comments:analyze", b"{", {"Content-Length": "2"})
        reply = link.getresponse()
        assert (reply.status, json.load(reply)["error"]["status"]) == (504, "DEADLINE_EXCEEDED")


def test_a_log_that_fails_costs_no_answer_but_loses_no_decision_unnoticed(model, tmp_path):
    (tmp_path / "posts").touch()
    (tmp_path / "decisions.jsonl").mkdir()
    path = "/v1alpha1/comments:suggestscore"
    with started(model, "--log", tmp_path) as server:
        assert server.post(path, ROUTES[path]([RUDE]) | {"doNotStore": False}).status_code == 500
        assert server.post("/invocations", {"inputs": [RUDE]}).status_code == 200
        assert "study_log_failures_total 1.0" in server.ask("GET", "/metrics").text

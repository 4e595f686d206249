import json

import pytest

from tests.study.server.servers import KEY, exported, started

LIMITS = {"STUDY_MAX_BYTES": "100000", "STUDY_MAX_ROWS": "200", "STUDY_MAX_CHARACTERS": "5000"}


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("kept") / "log"


@pytest.fixture(scope="session")
def served(model, log):
    """One server with a key, a log and low limits."""
    mapped = ["--attribute", "INSULT=rude", "--attribute", "self-harm/intent=sad"]
    with started(model, "--log", log, *mapped, key=KEY, env=LIMITS) as server:
        yield server


@pytest.fixture(scope="session")
def paired(tmp_path_factory):
    """A server of a multilabel model on pairs, with no key and no log, and its model's folder."""
    folder = exported(tmp_path_factory.mktemp("paired"), multilabel=True, paired=True)
    with started(folder, cwd=folder) as server:
        yield server, folder


@pytest.fixture
def logged(log):
    """Gives the rows that the log's files of this pattern have gained since the test began."""

    def rows(pattern):
        return [
            json.loads(line) for file in sorted(log.glob(pattern)) for line in file.read_bytes().splitlines()
        ]

    before = {pattern: len(rows(pattern)) for pattern in ("posts/*", "decisions.jsonl")}
    return lambda pattern: rows(pattern)[before[pattern] :]

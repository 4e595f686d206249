"""Against a hub of the tests' own, which serves one tiny encoder and lists what it is asked."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file
from transformers import AutoModel, modeling_utils
from transformers.utils import hub as transformers_hub

from study.members.transformer.encoders import fetch, load_encoder, shape_of
from tests import tiny

NAME, COMMIT = "tests/tiny", "c" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.asked.append((self.command, path))
        file, body, status = hub.folder / Path(path).name, b"", 404
        if hub.is_busy:
            status = 429
        elif "/resolve/" in path and file.is_file():
            body, status = file.read_bytes(), 200
        elif "/tree/" in path and path.endswith(("main", COMMIT)):
            files = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in os.listdir(hub.folder)]  # noqa: PTH208
            body, status = json.dumps(files).encode(), 200
        self.send_response(status)
        headers = {
            "X-Repo-Commit": COMMIT,
            "ETag": hashlib.sha1(body).hexdigest(),
            "Content-Length": len(body),
        }
        if status == 404 and hub.is_mirror:
            del headers["X-Repo-Commit"]
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(encoder, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder, server.asked, server.is_busy = (
        shutil.copytree(encoder(), tmp_path / "repository"),
        [],
        False,
    )
    server.address, server.conversions = f"http://127.0.0.1:{server.server_port}", []
    server.is_mirror = False
    settings = {
        "ENDPOINT": server.address,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(transformers_hub, "_hf_api", None)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda name, **_: server.conversions.append(name))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def as_bin(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def in_shards(folder):
    model = AutoModel.from_pretrained(folder)
    model.save_pretrained(folder.with_name("shards"), max_shard_size=8000)
    (folder / "model.safetensors").unlink()
    shutil.copytree(folder.with_name("shards"), folder, dirs_exist_ok=True)


def with_only_a_vocabulary(folder):
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    for file in ("tokenizer.json", "tokenizer_config.json"):
        (folder / file).unlink()


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("change", [lambda folder: None, as_bin, in_shards, with_only_a_vocabulary])
def test_a_cached_commit_asks_the_hub_nothing_and_no_checkpoint_is_sent_for_conversion(
    hub, encoder, change, is_mirror
):
    hub.is_mirror = is_mirror
    change(hub.folder)
    fetch(NAME, None)
    hub.asked.clear()
    (found, tokenizer), (expected, own) = load_encoder(NAME, COMMIT), load_encoder(encoder())
    assert shape_of(NAME, COMMIT).layers == 2
    assert (hub.asked, hub.conversions) == ([], [])
    torch.testing.assert_close(found.state_dict(), expected.state_dict())
    assert tokenizer.encode("you fool") == own.encode("you fool")


def test_a_busy_hub_costs_a_cached_branch_one_request(hub):
    fetch(NAME, None)
    hub.asked, hub.is_busy = [], True
    assert load_encoder(NAME)[0].config.hidden_size == 16
    assert hub.asked == [("HEAD", f"/{NAME}/resolve/main/config.json")]


def test_weights_that_were_cached_without_their_tokenizer_get_it(hub):
    AutoModel.from_pretrained(NAME, revision=COMMIT)
    assert "fool" in load_encoder(NAME, COMMIT)[1].get_vocab()


@pytest.mark.parametrize("launcher", ["processes", "projects"])
def test_workers_share_a_relative_cache_with_the_driver(hub, workspace, monkeypatch, launcher):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", "home/hub")
    for name, value in {"HF_HOME": "home", "HF_ENDPOINT": hub.address, "HF_HUB_OFFLINE": "0"}.items():
        monkeypatch.setenv(name, value)
    fetch(NAME, None)
    hub.asked.clear()
    workspace.spec |= {"families": {"bert": tiny.family(NAME, epochs=1)}, "launcher": {"kind": launcher}}
    assert workspace.study("bag") == 0
    assert len(workspace.members()) == 1
    assert set(hub.asked) == {("HEAD", f"/{NAME}/resolve/main/config.json")}

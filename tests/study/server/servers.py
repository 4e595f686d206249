"""Small models, and real servers of them on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests

from study.ensembles.passage_check import PassageCheck
from study.ensembles.system import System
from study.serving.ensemble import SYSTEM, Ensemble
from study.serving.saved import ENSEMBLE
from study.text.passages import SentencePassages
from tests.study.serving.test_onnx_model import saved
from tests.workspace import kill_tree, wait_until

ROOT = Path(__file__).parents[3]
KEY = "a-key-for-tests"
RUDE, CALM = "you awful fool", "thanks my kind lovely garden"
DILUTED = (
    "thanks my kind lovely garden. lovely thanks the book. you awful fool dolt. kind kind lovely soup. "
    "a very lovely kind bike. thanks thanks you lovely."
)


def exported(folder, kind="linear", **options):
    """A tf-idf model's folder. Its harmless class is "calm", unless it is multilabel."""
    harmless = None if options.get("multilabel") else 0
    passages = SentencePassages(8, 6, 1000, harmless, shortest=2)
    file = saved(folder / ENSEMBLE, {kind: {"kind": kind}}, passages=passages, **options) / SYSTEM
    check = PassageCheck(harmless=harmless, shortest=2, size=6, most=1000)
    file.write_text(replace(System.from_json(file.read_text()), check=check).to_json())
    return folder


def expected(folder, posts):
    return Ensemble(folder / ENSEMBLE).predict(posts)


@dataclass
class Server:
    url: str
    process: psutil.Popen
    output: Path
    key: str

    def post(self, path, body, headers=None):
        return self.ask("POST", path, headers, **{"data" if isinstance(body, bytes) else "json": body})

    def ask(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}"} if headers is None else headers
        with requests.Session() as session:
            session.trust_env = False  # so that no proxy is asked
            headers = {"Content-Type": "application/json"} | headers
            return session.request(method, self.url + path, headers=headers, timeout=120, **options)


@contextmanager
def started(*words, key="", env=None, module=("pipelines", "serve"), cwd=None):
    """The command's process, on a port of its own choice, once it has printed its address."""
    command = [sys.executable, "-m", *module, *map(str, words), "--port", "0"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "STUDY_API_KEY": key} | (env or {})
    with TemporaryDirectory() as scratch, (output := Path(scratch, "output")).open("w") as file:
        process = psutil.Popen(command, env=environment, cwd=cwd, stdout=file, stderr=subprocess.STDOUT)
        try:
            wait_until(lambda: " at http" in output.read_text() or process.poll() is not None)
            assert process.poll() is None, output.read_text()
            yield Server(output.read_text().partition(" at ")[2].split()[0], process, output, key)
        finally:
            kill_tree(process)

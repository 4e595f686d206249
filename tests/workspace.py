"""A working folder for whole commands, and real servers on loopback."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import psutil
import yaml

from tests import tiny

ON_PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}  # as if activated


def status(*words):
    """Run the `study` command in this process, and return its exit status."""
    from pipelines.cli import main

    try:
        main(list(map(str, words)))
    except SystemExit as stop:
        return stop.code
    return 0


class Workspace:
    """Tables, a store and a spec to change."""

    def __init__(self, folder, database, encoder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        shutil.copy(database, folder)
        for seed, (split, rows) in enumerate({"train": 120, "dev": 60, "test": 60}.items()):
            tiny.write_table(folder / f"{split}.csv", tiny.posts(rows, seed))
        self.spec = {
            "name": "tiny",
            "tasks": {"mood": {split: f"{split}.csv" for split in ("train", "dev", "test")}},
            "families": {"bert": tiny.family(encoder, members=2), "linear": {"kind": "linear"}},
            "launcher": {"kind": "inline", "threads": 1},
            "analysis": {"subsets": 20, "resamples": 20, "folds": 2},
        }

    def write_spec(self):
        (self.folder / "spec.yaml").write_text(yaml.safe_dump(self.spec, sort_keys=False))
        return str(self.folder / "spec.yaml")

    def study(self, stage, *options):
        return status(stage, self.write_spec(), *options)

    def start(self, stage, *options, log="log.txt"):
        return self.spawn(stage, self.write_spec(), *options, log=log)

    def spawn(self, *words, log="log.txt"):
        """Run the command as a process of its own, in its own group as at a terminal."""
        command = [sys.executable, "-u", "-m", "pipelines", *words]
        with (self.folder / log).open("w") as file:
            # A shell's background job passes on an ignored Ctrl-C.
            terminal = {
                "start_new_session": True,
                "preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            }
            return psutil.Popen(command, cwd=self.folder, stdout=file, stderr=file, **terminal)

    @property
    def store(self):
        from study.tracking.store import MlflowStore

        return MlflowStore(
            self.spec["name"], os.environ.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.folder}/mlflow.db")
        )

    def members(self, status="FINISHED", **tags):
        tags = {f"study.{name}": value for name, value in tags.items()}
        return [run for run in self.store.find(tags, status=status) if "study.member_key" in run.data.tags]

    def results(self, *options):
        """The task's part of results.json, after analysing what the store holds."""
        assert self.study("analyze", "--out", self.folder / "out", *options) == 0
        return json.loads((self.folder / "out/results.json").read_text())["tasks"]["mood"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


@contextlib.contextmanager
def server(command, port, env=None, **options):
    """A process that has begun to listen on the port. It ends with all of its children."""
    with TemporaryFile("w+") as log:
        environment = os.environ | ON_PATH | (env or {})
        process = psutil.Popen(
            list(map(str, command)), env=environment, stdout=log, stderr=subprocess.STDOUT, **options
        )
        try:
            wait_until(lambda: answers(port) or process.poll() is not None)
            log.seek(0)
            assert process.poll() is None, log.read()
            yield process
        finally:
            kill_tree(process)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_tree(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()

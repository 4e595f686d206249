import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import study
from study.engine.processes.environment import child_environment
from study.engine.processes.fork_server import ForkServer, importing_ahead
from tests.workspace import is_gone, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")

PROGRAM = """
import json, os, sys

def main():
    seen = [sys.argv[1:], os.getcwd(), os.environ["MARK"], "study.engine.processes.worker" in sys.modules]
    print(json.dumps([os.getpid(), *seen]), flush=True)
    if input() == "fail":
        raise ValueError("as asked")

if __name__ == "__main__":
    main()
"""


@pytest.fixture(scope="module")
def on_path(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("path")).joinpath("program.py").write_text(PROGRAM)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        yield


@pytest.fixture(scope="module")
def fork_server(on_path):
    with closing(ForkServer()) as started:
        yield started


def start(address, folder):
    """Return the fork client, the process that runs the program, and what that one sees."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "study.engine.processes.fork_client", address, "program", "a b"]
    client = subprocess.Popen(
        command, cwd=folder, env=child_environment() | {"MARK": "é"}, text=True, **pipes
    )
    pid, *seen = json.loads(client.stdout.readline())
    return client, psutil.Process(pid), seen


@pytest.mark.parametrize(("word", "status"), [("end", 0), ("fail", 1)])
@pytest.mark.parametrize("forks", [True, False])
def test_a_program_runs_alike_with_and_without_a_fork_server(fork_server, tmp_path, forks, word, status):
    client, worker, seen = start(fork_server.address if forks else str(tmp_path / "none"), tmp_path)
    assert seen == [["a b"], str(tmp_path), "é", forks]
    assert (worker.pid != client.pid) == forks
    assert ("ValueError: as asked" in client.communicate(word)[1]) == bool(status)
    assert client.returncode == status


@pytest.mark.parametrize("victim", [0, 1])
def test_a_fork_and_its_client_end_together(fork_server, tmp_path, victim):
    client, worker, _ = start(fork_server.address, tmp_path)
    with client:
        (client, worker)[victim].kill()
        wait_until(lambda: is_gone(worker), 30)
        assert client.wait(30)


def test_a_child_process_imports_this_copy_of_the_package():
    first, *_ = child_environment()["PYTHONPATH"].split(os.pathsep)
    assert Path(first, "study/__init__.py").samefile(study.__file__)


def test_no_other_user_can_reach_a_fork_server(fork_server):
    assert Path(fork_server.address).parent.stat().st_mode & 0o777 == 0o700


def test_a_fork_server_that_was_started_ahead_is_taken_once_and_ends_with_its_forks(on_path, tmp_path):
    before = set(psutil.Process().children())
    with importing_ahead([]):
        [process] = set(psutil.Process().children()) - before
        address = ForkServer.take().address
        client, worker, _ = start(address, tmp_path)
        assert worker.ppid() == process.pid
        with closing(ForkServer.take()) as other:
            assert other.address != address
    with client:
        assert client.wait(30) == 1
    wait_until(lambda: is_gone(worker), 30)
    assert is_gone(process) and not Path(address).parent.exists()


def test_a_killed_driver_leaves_no_fork_server_and_no_folder():
    script = f"from {ForkServer.__module__} import ForkServer; s = ForkServer(); print(s.address); input()"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-uc", script], env=child_environment(), text=True, **pipes) as driver:
        address, [process] = driver.stdout.readline().strip(), driver.children()
        assert Path(address).exists()
        driver.kill()
    wait_until(lambda: is_gone(process), 120)
    assert not Path(address).parent.exists()

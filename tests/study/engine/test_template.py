import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from study.engine.processes.environment import child_environment
from study.engine.processes.fork_server import ForkServer, importing_ahead
from tests.workspace import is_gone, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a template")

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
def template(on_path):
    with closing(ForkServer()) as started:
        yield started


def start(address, folder):
    """The stand-in, the process that runs the program, and what that one sees."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "study.engine.processes.fork_client", address, "program", "a b"]
    stand_in = subprocess.Popen(
        command, cwd=folder, env=child_environment() | {"MARK": "é"}, text=True, **pipes
    )
    pid, *seen = json.loads(stand_in.stdout.readline())
    return stand_in, psutil.Process(pid), seen


@pytest.mark.parametrize(("word", "status"), [("end", 0), ("fail", 1)])
@pytest.mark.parametrize("forks", [True, False])
def test_a_program_runs_alike_with_and_without_a_template(template, tmp_path, forks, word, status):
    stand_in, worker, seen = start(template.address if forks else str(tmp_path / "none"), tmp_path)
    assert seen == [["a b"], str(tmp_path), "é", forks]
    assert (worker.pid != stand_in.pid) == forks
    assert ("ValueError: as asked" in stand_in.communicate(word)[1]) == bool(status)
    assert stand_in.returncode == status


@pytest.mark.parametrize("victim", [0, 1])
def test_a_fork_and_its_stand_in_end_together(template, tmp_path, victim):
    stand_in, worker, _ = start(template.address, tmp_path)
    with stand_in:
        (stand_in, worker)[victim].kill()
        wait_until(lambda: is_gone(worker), 30)
        assert stand_in.wait(30)


def test_no_other_user_can_reach_a_template(template):
    assert Path(template.address).parent.stat().st_mode & 0o777 == 0o700


def test_a_template_that_was_started_ahead_is_taken_once_and_ends_with_its_forks(on_path, tmp_path):
    before = set(psutil.Process().children())
    with importing_ahead([]):
        [process] = set(psutil.Process().children()) - before
        address = ForkServer.take().address
        stand_in, worker, _ = start(address, tmp_path)
        assert worker.ppid() == process.pid
        with closing(ForkServer.take()) as other:
            assert other.address != address
    with stand_in:
        assert stand_in.wait(30) == 1
    wait_until(lambda: is_gone(worker), 30)
    assert is_gone(process) and not Path(address).parent.exists()


def test_a_killed_driver_leaves_no_template_and_no_folder():
    script = (
        "from study.engine.processes.fork_server import Template; t = Template(); print(t.address); input()"
    )
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-uc", script], env=child_environment(), text=True, **pipes) as driver:
        address, [process] = driver.stdout.readline().strip(), driver.children()
        assert Path(address).exists()
        driver.kill()
    wait_until(lambda: is_gone(process), 120)
    assert not Path(address).parent.exists()

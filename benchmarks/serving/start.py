"""From a new process to its first answer, and the size of an environment that can give one."""

import subprocess
import sys
import time
import venv
from pathlib import Path

from study.tracking.models import PLAIN_REQUIREMENTS

SCRIPT = """
import sys
sys.path.insert(0, "code")
from study.serving.ensemble import Ensemble
print(Ensemble("artifacts/ensemble", "cpu").answers(["Nobody asked you."])["label"], flush=True)
sys.stdin.read()
"""


def starts(usual: Path, light: Path) -> dict[str, float]:
    """The light model's time and memory, as shares of the usual one's."""
    (seconds, memory), (light_seconds, light_memory) = _first_answer(usual), _first_answer(light)
    print(f"First answer: {seconds:.1f} s and {memory:.0f} MB with torch,", end=" ")
    print(f"{light_seconds:.1f} s and {light_memory:.0f} MB light", flush=True)
    return {"start_share": light_seconds / seconds, "memory_share": light_memory / memory}


def fresh_environment(light: Path, folder: Path) -> dict[str, float]:
    """It needs a package index."""
    venv.create(folder, symlinks=True)
    python = str(folder / "bin/python")
    install = ["install", "--quiet", "-r", str(light / PLAIN_REQUIREMENTS)]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    _first_answer(light, python)
    size = sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    print(f"A fresh environment: {size:.0f} MB in {len(list(folder.rglob('*.dist-info')))} packages")
    return {"environment_mb": size}


def _first_answer(model: Path, python: str = sys.executable) -> tuple[float, float]:
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen([python, "-I", "-c", SCRIPT], cwd=model, stdin=pipe, stdout=pipe) as process:
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError(f"{model} gave no answer.")
        return time.perf_counter() - started, _peak_megabytes(process.pid)


def _peak_megabytes(process: int) -> float:
    """On Linux."""
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

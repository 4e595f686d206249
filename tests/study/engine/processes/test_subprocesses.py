import os
import signal
import threading
import time

import pytest

from study.core.errors import StudyError
from study.engine.processes.subprocesses import run_in_subprocess


def test_it_answers_from_another_process_in_this_folder_and_imports_nothing_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickle.py").write_text("raise SystemExit(3)")
    assert run_in_subprocess(os.getppid) == os.getpid()
    assert run_in_subprocess(os.path.abspath, "cache") == str(tmp_path / "cache")


def test_errors_and_messages_reach_the_caller(capsys):
    with pytest.raises(ZeroDivisionError) as caught:
        run_in_subprocess(exec, "import sys; print('so far ✓', file=sys.stderr); 1 / 0", {})
    assert "Traceback" in caught.value.__notes__[0]
    assert capsys.readouterr().err == "so far ✓\n"
    with pytest.raises(StudyError, match="Odd: unpicklable"):
        run_in_subprocess(exec, "class Odd(Exception): pass\nraise Odd('unpicklable')", {})
    with pytest.raises(StudyError, match="ended with status -9"):
        run_in_subprocess(signal.raise_signal, signal.SIGKILL)


def test_ctrl_c_is_the_functions_to_answer(tmp_path):
    ready = tmp_path / "ready"
    code = (
        "import pathlib, time\n"
        f"try: pathlib.Path({str(ready)!r}).touch(); time.sleep(60)\n"
        "except KeyboardInterrupt: raise ValueError('heard')"
    )

    def press():
        while not ready.exists():
            time.sleep(0.05)
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    try:
        with pytest.raises(ValueError, match="heard"):
            run_in_subprocess(exec, code, {})
    finally:
        signal.signal(signal.SIGINT, usual)

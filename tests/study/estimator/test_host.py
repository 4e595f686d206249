"""The estimator as a guest in a program that has threads, forks and settings of its own."""

import os
import random
import subprocess
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import pytest
import torch
import transformers

from study import EnsembleClassifier, load
from tests import tiny

TEXTS, LABELS = map(list, zip(*tiny.posts(120), strict=True))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "model.joblib"
    joblib.dump(EnsembleClassifier({"ngrams": {"kind": "linear"}}, workers=-1).fit(TEXTS, LABELS), file)
    return file


def draws():
    return random.random(), np.random.rand(), torch.rand(()).item()


def seed():
    random.seed(1), np.random.seed(1), torch.manual_seed(1)


def test_another_threads_draws_and_settings_are_its_own_throughout(encoder, tmp_path, monkeypatch, capfd):
    model = EnsembleClassifier({"bert": tiny.family(encoder(), epochs=1)}, workers=1)
    drawn, settings, done = [], set(), threading.Event()

    def neighbour():
        while not done.is_set():
            drawn.append(draws())
            monkeypatch.setenv(f"NEIGHBOUR_{len(drawn) % 2}", str(len(drawn)))
            time.sleep(0.02)
            own = os.environ.get(f"NEIGHBOUR_{len(drawn) % 2}") == str(len(drawn))
            others = frozenset(name for name in os.environ if name.startswith(("MLFLOW", "HF_", "STUDY")))
            logs = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
            settings.add((own, others, logs, torch.get_num_threads()))

    seed()
    (thread := threading.Thread(target=neighbour)).start()
    try:
        model.fit(TEXTS, LABELS).save(tmp_path / "model")
        model.report(tmp_path / "report")
        capfd.readouterr()
        (model := load(tmp_path / "model")).evaluate(TEXTS, LABELS)
        model.explain(TEXTS[:2]), model.next(["a new post"])
        filters = warnings.filters
        for _ in range(20):
            model.predict(TEXTS)
    finally:
        done.set()
        thread.join()
    seed()
    assert drawn == [draws() for _ in drawn]
    assert [own for own, *_ in settings] == [True]
    assert warnings.filters is filters and capfd.readouterr().err == ""

    with pytest.raises(ValueError, match=r'^device: there is no "cuda:7"'):
        model.set_params(device="cuda:7").predict(TEXTS)
    assert len(model.set_params(device="cpu").predict(TEXTS)) == len(TEXTS)


def test_a_model_outlives_a_forked_child_its_parent_and_a_sweep_of_temporary_files(saved, tmp_path):
    code = f"""
import io, os, shutil, sys, tempfile, joblib

def copied():
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue())).predict(["awful fool"])[0]

model = joblib.load({str(saved)!r})
if not os.fork():
    sys.exit()
os.wait()
print(copied(), os.listdir(tempfile.gettempdir()), flush=True)
ended, parent = os.pipe()
if not os.fork():
    os.close(parent)
    os.read(ended, 1)
    print(copied(), model.predict(["awful fool"])[0])
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout == "rude []\nrude rude\n", done.stderr

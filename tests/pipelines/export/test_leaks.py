"""What an exported model's files hold, and whom it talks to."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest

from study import load
from study.members.kinds import KINDS, load_member, parse_family
from study.members.rows import Rows, Seeds
from tests import tiny
from tests.workspace import status

PRIVATE = "my name is Zebediah Quixley and the password is hunter2swordfish so please reset it for me today"
SHARED = "write to jqx.vwk@postbox.example or pay 4929 7731 0048 2265, ref 77310048"
SECRETS = ("zebediah", "ebedi", "quixley", "swordfish", "hunter2", "jqx", "postbox", "4929", "0048")
FAMILIES = {
    **{kind: {"kind": kind} for kind in ("linear", "naive_bayes", "svc")},
    "fasttext": {"kind": "fasttext", "dimensions": 4},
    "lstm": {
        "kind": "lstm",
        "hidden": 8,
        "dimensions": 8,
        "epochs": 8,
        "learning_rate": 0.05,
        "bootstrap": True,
    },
}


def holders(folder, *needles):
    """The files that have any of the needles, but for the package's own code."""
    files = [file for file in Path(folder).rglob("*") if file.is_file() and "code" not in file.parts]
    assert files
    return [
        (file.name, each) for file in files for each in needles if each.encode() in file.read_bytes().lower()
    ]


def test_no_file_holds_a_term_of_one_post_or_an_identifier_or_a_path(workspace, encoder):
    copies = [PRIVATE, f"RT @bob: {PRIVATE}", PRIVATE.replace("today", "now"), f"{PRIVATE} Zebediah"]
    others = [
        f"thanks {SHARED}",
        f"alas, you fool, I told you all this many times before and again: {SHARED[9:]}",
    ]
    rows = [*tiny.posts(120), *((text, "calm") for text in copies + others)]
    tiny.write_table(Path("train.csv"), rows)
    neural = {
        "bert": tiny.family(encoder(), epochs=1),
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16},
    }
    workspace.spec |= {
        "families": FAMILIES | neural,
        "combiners": ["family"],
        "export": {"system": "all/family"},
    }
    assert workspace.study("run") == workspace.study("export", "--out", "model") == 0
    assert holders("model/mood/artifacts", *SECRETS) == []
    assert (
        holders("model", str(workspace.folder).lower(), encoder().lower(), f"{tempfile.gettempdir()}/") == []
    )
    assert {name for name, _ in holders("model", "lonely")} >= {
        "terms.json",
        "vocabulary.json",
        "fasttext.bin",
    }


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_member_of_an_earlier_store_can_forget_what_one_post_has(kind, tmp_path):
    texts = [text for text, _ in tiny.posts(60)]
    twice = [*texts, "zebediah is a fool", "thanks to zebediah my bike is fine"] * 3
    member = KINDS[kind](parse_family(FAMILIES[kind] | {"bootstrap": False}), 2)
    member.fit(Rows(twice, np.arange(len(twice)) % 2), Seeds(0, 0, 0, 0))
    member.save(tmp_path / "before")
    member = load_member(tmp_path / "before")
    assert member.forget([*texts, "zebediah is a fool"])
    member.save(tmp_path / "after")
    assert holders(tmp_path / "before", "zebediah") and not holders(tmp_path / "after", "zebediah", "ebedi")
    before, after = (
        load_member(tmp_path / each).predict(["alas"]).probabilities for each in ("before", "after")
    )
    assert after == pytest.approx(before, abs=0.02)


def test_an_earlier_store_exports_no_word_pair_of_one_post(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[2] / "fixtures/format-2-folds.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    assert status("export", "spec.yaml", "--alias", "new", "--out", "again") == 0
    posts = [f" {text} " for text in {text for text, _ in tiny.posts(150)}]

    def lone_terms(folder):
        terms = {
            term
            for file in Path(folder).rglob("terms.json")
            for term in json.loads(file.read_text())["words"]
        }
        return {term for term in terms if sum(f" {term} " in post for post in posts) < 2}

    assert lone_terms("model") and not lone_terms("again")


@pytest.mark.parametrize(("stated", "found"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_onnx_runtime_reports_to_nobody_unless_asked(stated, found):
    spy = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'onnxruntime' "
        "and print(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "import study.members.transformer.onnx.stages"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run(
        [sys.executable, "-c", spy], env=environment | stated, capture_output=True, text=True
    )
    assert set(done.stdout.split()) == {found}


def test_a_model_whose_files_are_links_into_a_cache_answers_the_same(workspace, tmp_path):
    wide = tiny.save_encoder(tmp_path / "wide", hidden_size=64, intermediate_size=128)
    workspace.spec |= {
        "families": {"frozen": {"kind": "frozen", "encoder": wide, "max_length": 16}},
        "export": {"onnx": True},
    }
    assert workspace.study("run") == workspace.study("export", "--out", "model") == 0
    posts = [text for text, _ in tiny.posts(10)]
    expected = load("model/mood").predict_proba(posts)
    assert next(Path("model").rglob("weights.bin")).stat().st_size
    for number, file in enumerate([each for each in Path("model").rglob("*") if each.is_file()]):
        (cached := tmp_path / "cache" / str(number) / "blob").parent.mkdir(parents=True)
        file.symlink_to(file.rename(cached))
    assert load("model/mood").predict_proba(posts) == pytest.approx(expected)

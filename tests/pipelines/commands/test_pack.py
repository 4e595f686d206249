"""Finished members travel between stores as small files."""

import json
import shutil
import socket
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from study.store.packs.file import Packed
from tests import tiny
from tests.workspace import Workspace, status


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_database, encoder):
    """A store with three members, their files in `packed`, and its results."""
    source = Workspace(tmp_path_factory.mktemp("source"), empty_database, encoder())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(source.folder)
        assert source.study("bag") == source.study("pack", "-o", "packed") == 0
        return source, source.folder / "packed", source.results()


@pytest.fixture
def packed(trained, workspace):
    return shutil.copytree(trained[1], workspace.folder / "packed")


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def progress(workspace, capsys):
    capsys.readouterr()
    assert workspace.study("status", "--json") == 0
    return json.loads(capsys.readouterr().out)["studies"]["tiny"]["tasks"]["mood"]


def test_unpacked_members_give_the_same_results_and_never_train(workspace, trained, packed, capsys):
    workspace.spec["keep_weights"] = False
    assert workspace.study("unpack", packed) == 0
    assert capsys.readouterr() == ("mood: 3 unpacked, 0 already in the store\n", "")
    runs = len(workspace.store.find(status=None))
    assert workspace.study("unpack", packed, *packed.glob("mood/*")) == 0
    assert capsys.readouterr().out == "mood: 0 unpacked, 3 already in the store\n"
    assert len(workspace.store.find(status=None)) == runs

    assert workspace.results()["systems"] == trained[2]["systems"]
    assert progress(workspace, capsys)["done"] == 3
    assert workspace.study("run") == 0
    assert "bag: 0 trained, 3 reused" in capsys.readouterr().err
    assert workspace.study("pack", "-o", "again") == 0
    assert contents(workspace.folder / "again") == contents(packed)


def test_a_file_holds_no_text_path_host_or_timing(trained):
    source, folder, _ = trained
    files = sorted(folder.glob("mood/*"))
    assert [file.name[:-13] for file in files] == ["bert-0", "bert-1", "linear-0"]
    for file in files:
        with np.load(file, allow_pickle=False) as arrays:
            assert [name for name in arrays if name != "dev_learning"] == ["member.json", "dev", "test"]
            assert arrays["dev"].shape[0] == arrays["test"].shape[0] == 60
            header = arrays["member.json"].decode()
        assert not any(word in header for word in ("/", socket.gethostname(), "seconds"))
        [run] = source.members(member_key=json.loads(header)["key"])
        assert json.loads(header)["seeds"]["head"] == int(run.data.params["seed_head"])


def curves(workspace):
    store, runs = workspace.store, workspace.members(family="bert")
    return {run.info.run_name: store.curve(run.info.run_id, "holdout_weighted_f1") for run in runs}


def test_the_holdout_curves_travel_and_a_file_without_them_still_opens(workspace, trained, packed):
    with ZipFile(old := next(packed.glob("mood/bert-1*"))) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    header = {key: value for key, value in json.loads(entries["member.json"]).items() if key != "curves"}
    with ZipFile(old, "w") as archive:
        for name, entry in (entries | {"member.json": json.dumps(header)}).items():
            archive.writestr(name, entry)
    assert workspace.study("unpack", packed) == 0
    assert curves(workspace) == curves(trained[0]) | {"mood bert #1": {}}
    assert len(curves(workspace)["mood bert #0"]) > 1


def test_a_bags_run_links_to_its_members_unless_a_person_has_described_it(workspace, packed):
    assert workspace.study("unpack", *packed.glob("mood/bert*")) == 0
    store, note = workspace.store, "mlflow.note.content"
    links = store.get(bag := store.folder("mood", "bag")).data.tags[note]
    assert links.startswith("[Compare the members of bert](#/compare-runs?")
    assert [run.info.run_id in links for run in workspace.members()] == [True, True]
    store.set_tags(bag, {note: "Mine"})
    assert workspace.study("unpack", packed) == 0
    assert store.get(bag).data.tags[note] == "Mine"


def test_packing_again_mends_only_what_is_damaged(trained, packed, monkeypatch, capsys):
    monkeypatch.chdir(trained[0].folder)
    next(packed.glob("mood/bert-0*")).write_bytes(b"")
    assert trained[0].study("pack", "-o", packed) == 0
    assert "1 packed, 2 already" in capsys.readouterr().out
    assert contents(packed) == contents(trained[1])


def test_a_part_of_a_bag_is_analysed_and_only_the_rest_trains(workspace, packed, capsys):
    assert workspace.study("unpack", *packed.glob("mood/bert-1*")) == 0
    assert "unless you set `keep_weights: false`" in capsys.readouterr().err
    workspace.spec["keep_weights"] = False
    assert [member["index"] for member in workspace.results()["families"]["bert"]["members"]] == [1]
    expected = {"done": 1, "running": 0, "failed": 0, "waiting": 2, "seconds_left": None}
    assert progress(workspace, capsys) == expected
    assert workspace.study("bag") == 0
    assert "bag: 2 trained, 1 reused" in capsys.readouterr().err


def test_further_arrays_for_dev_and_test_travel_too(workspace, packed):
    file = Packed.read(next(packed.glob("mood/linear*")))
    file.arrays["dev_spans"] = np.full((7, 2), 0.5)
    file.write()
    assert workspace.study("unpack", file.path) == workspace.study("pack", "-o", "again") == 0
    assert (workspace.folder / "again/mood" / file.path.name).read_bytes() == file.path.read_bytes()


def test_folds_travel(workspace, tmp_path, monkeypatch):
    workspace.spec["families"] = {"linear": {"kind": "linear"}}
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", "folds": 3}
    assert workspace.study("bag") == workspace.study("pack", "-o", "packed") == 0
    expected = workspace.results()["systems"]
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    assert workspace.study("unpack", tmp_path / "packed") == 0
    assert workspace.results()["systems"] == expected


def test_an_encoder_on_the_hub_is_not_fetched(workspace, packed, capsys):
    for path in packed.glob("mood/bert*"):
        file = Packed.read(path)
        file.header.encoder = "nobody/unpublished"
        file.write()
    workspace.spec["families"]["bert"]["encoder"] = "nobody/another"
    assert workspace.study("unpack", packed) == 2
    assert "encoder is nobody/unpublished there and nobody/another here" in capsys.readouterr().err
    workspace.spec["families"]["bert"]["encoder"] = "nobody/unpublished"
    assert workspace.study("unpack", packed, "--set", "families.bert.revision=v2") == 2
    assert f"Set `revision: {file.header.revision}`" in capsys.readouterr().err
    assert workspace.study("unpack", packed) == 0
    assert workspace.results()["systems"]["bert/soft"]["members"] == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("tasks.mood.dev=other.csv", "was trained on other rows"),
        ("families.bert.max_length=12", "max_length is 16 there and 12 here"),
        ("seed=5", "Give the spec the `seed`"),
        ("families.bert.members=1", "is bert #1, which the spec doesn't ask for"),
    ],
)
def test_members_of_another_spec_change_nothing(workspace, packed, capsys, change, message):
    tiny.write_table(workspace.folder / "other.csv", tiny.posts(60, 9))
    assert workspace.study("unpack", packed, "--set", change) == 2
    assert message in capsys.readouterr().err
    assert workspace.store.find(status=None) == []


def later(path):
    with ZipFile(path, "w") as archive:
        archive.writestr("member.json", '{"format": 2}')


def flipped(path):
    content = bytearray(path.read_bytes())
    content[-400] ^= 1
    path.write_bytes(content)


def short_of_rows(path):
    file = Packed.read(path)
    file.arrays["test"] = file.arrays["test"][1:]
    file.write()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (later, "is from a later release"),
        (flipped, "is damaged"),
        (short_of_rows, "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "is damaged"),
        (lambda path: np.savez(path, dev=np.ones(3)), "`study pack` did not write it"),
    ],
)
def test_one_bad_file_leaves_not_even_a_store(workspace, packed, capsys, spoil, message):
    Path("mlflow.db").unlink()
    spoil(path := next(packed.glob("mood/linear*")))
    assert workspace.study("unpack", packed) == 2
    printed = capsys.readouterr().err
    assert printed.startswith(str(path))
    assert message in printed
    assert not Path("mlflow.db").exists()


def test_what_is_not_there_is_named(workspace, packed, capsys):
    Path("empty").mkdir()
    assert workspace.study("unpack", "empty") == workspace.study("unpack", "gone") == 2
    assert status("unpack", "train.csv", packed) == 2
    printed = capsys.readouterr().err
    assert all(text in printed for text in ("empty holds no .npz", "no file or folder at", "plan.yaml"))

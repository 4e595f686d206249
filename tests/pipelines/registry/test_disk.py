"""What weekly runs leave on the disk, and what `prune` gives back."""

import re
import shutil
from pathlib import Path

import mlflow.pyfunc
import pytest

from study.serving.saved import ENSEMBLE, put_model
from study.tracking import registry
from tests import tiny
from tests.pipelines.registry.test_weeks import MODEL, aliases, posts, team, write  # noqa: F401
from tests.workspace import status

TEXTS = ["an awful fool", "lovely, thanks", "alas"]


@pytest.fixture
def weeks(team, tmp_path_factory):  # noqa: F811
    encoder = tiny.save_encoder(tmp_path_factory.mktemp("wide"), intermediate_size=8192)
    team.spec["families"] = {"frozen": {"kind": "frozen", "encoder": encoder, "max_length": 16}}
    team.spec["export"] = {"promote": "always"}
    for rows in (200, 220, 240):
        write(posts(rows, 0))
        assert team.study("run") == 0
    return team


def encoders(folder):
    """The number of names that they have, and of files on the disk."""
    files = [file.stat().st_ino for file in Path(folder).rglob("model.safetensors")]
    return len(files), len(set(files))


def megabytes(folder):
    files = [file.stat() for file in Path(folder).rglob("*") if file.is_file()]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def answers(model=MODEL):
    return mlflow.pyfunc.load_model(model).predict(TEXTS).to_dict()


def test_an_encoder_is_held_once_and_prune_keeps_what_a_rollback_needs(weeks, capsys):
    assert encoders("mlruns") == (4, 1)
    assert weeks.study("export", "--out", "model") == 0
    assert {file.stat().st_nlink for file in Path("model").rglob("*") if file.is_file()} == {1}
    client = weeks.store.client
    client.create_registered_model("theirs")
    client.create_model_version("theirs", str(Path("model/mood").resolve()))

    before, _ = megabytes("mlruns"), capsys.readouterr()
    assert status("prune") == 0
    assert re.findall(r"models:/\S+", capsys.readouterr().out) == ["models:/tiny-mood/1"]
    assert megabytes("mlruns") == before
    assert status("prune", "--delete") == 0
    freed = float(re.search(r"Freed (\S+) MB", capsys.readouterr().out)[1])
    assert before - megabytes("mlruns") == pytest.approx(freed, abs=0.06)
    assert (encoders("mlruns"), len(registry.versions(weeks.store))) == ((3, 1), 3)
    assert len(client.search_logged_models([weeks.store.experiment_id])) == 2
    assert answers() == answers("model/mood")

    weeks.spec["families"] = {"linear": {"kind": "linear"}}
    assert weeks.study("bag") == status("prune", "--delete") == status("rollback", MODEL) == 0
    assert (aliases(weeks), encoders("mlruns")) == ({"champion": 2}, (2, 1))
    assert len(answers()["label"]) == len(TEXTS)
    assert status("rollback", MODEL) == 2
    assert "has no version 1" in capsys.readouterr().err


def test_a_copied_store_works_alone_and_prune_shares_its_weights_again(weeks, tmp_path_factory, monkeypatch):
    expected, copy = answers(), tmp_path_factory.mktemp("copy") / "store"
    weeks.store.client.copy_model_version("models:/tiny-mood/1", "released")
    shutil.copytree(weeks.folder, copy)
    shutil.rmtree("mlruns")
    monkeypatch.chdir(copy)
    assert encoders("mlruns") == (4, 4)
    assert status("prune", "--delete") == 0
    assert encoders("mlruns") == (4, 1)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{copy}/mlflow.db")
    assert answers() == expected != answers("models:/released/1")


def test_a_version_is_made_again_when_its_shared_trunk_was_damaged(weeks):
    expected = answers()
    next(Path("mlruns").rglob("model.safetensors")).write_bytes(b"cut short")
    assert weeks.study("run", "--set", "export.promote=unless_worse") == 0
    assert (aliases(weeks), answers()) == ({"champion": 4}, expected)


def test_pruning_a_copy_of_the_database_leaves_the_stores_files_alone(weeks, tmp_path_factory, monkeypatch):
    files = set((weeks.folder / "mlruns").rglob("*"))
    monkeypatch.chdir(Path(shutil.copy("mlflow.db", tmp_path_factory.mktemp("backup"))).parent)
    assert status("prune", "--delete") == 0
    assert set((weeks.folder / "mlruns").rglob("*")) == files


def test_an_interrupted_copy_leaves_the_earlier_model(tmp_path, monkeypatch):
    for name in ("earlier", "later"):
        (tmp_path / name / ENSEMBLE / name).mkdir(parents=True)
    rename = Path.rename

    def interrupted(source, target):
        if source.name == "new":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        put_model(tmp_path / "later", tmp_path / "earlier")
    assert (tmp_path / "earlier" / ENSEMBLE / "earlier").is_dir()

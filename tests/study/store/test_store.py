"""The store's contract, which both stores must keep."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import optuna
import pytest

from study.core.errors import StudyError
from study.store.folder import FolderStore
from study.store.format import Tag


@pytest.fixture(params=["folder", "mlflow"])
def store(request, tmp_path):
    return (
        FolderStore("tiny", tmp_path)
        if request.param == "folder"
        else request.getfixturevalue("workspace").store
    )


def names(runs):
    return [run.info.run_name for run in runs]


def test_runs_are_found_by_all_of_their_tags_and_their_status_oldest_first(store):
    for name, key, status in [
        ("a", "1", "FINISHED"),
        ("b", "2", "FINISHED"),
        ("c", "1", "FAILED"),
        ("d", "1", "FINISHED"),
    ]:
        store.settle(store.start(name, tags={Tag.MEMBER_KEY: key, Tag.DATA: "x"}), status)
    store.start("e", tags={Tag.MEMBER_KEY: "1"})
    assert names(store.find({Tag.MEMBER_KEY: "1"})) == ["a", "d"]
    assert names(store.find({Tag.MEMBER_KEY: "1"}, status=None)) == ["a", "c", "d", "e"]
    assert names(store.find({Tag.MEMBER_KEY: "1", Tag.DATA: "x"}, status="FAILED")) == ["c"]
    assert names(store.find(status="RUNNING")) == ["e"]


@pytest.mark.parametrize(("error", "status"), [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_run_is_settled_on_every_way_out(store, error, status):
    with store.running(store.start("good")) as good:
        assert not store.is_usable(store.get(good))
    with pytest.raises(error), store.running(store.start("bad")) as bad:
        raise error
    store.kill_if_running(good)
    assert (store.get(good).info.status, store.get(bad).info.status) == ("FINISHED", status)
    assert store.is_usable(store.get(good))


def test_a_run_keeps_text_and_each_metric_at_its_highest_step(store):
    run_id = store.start("it's é")
    store.set_tags(run_id, {Tag.HEARTBEAT: 1.5})
    store.log_params(run_id, {"head": (4, 2), "steps": [], "rate": 0.1})
    store.log_metrics(run_id, [("loss", 0.5, 2), ("loss", 0.9, 1), ("odd", math.nan, 0)])
    run = store.get(run_id)
    assert (run.info.run_name, run.data.tags[Tag.HEARTBEAT]) == ("it's é", "1.5")
    assert run.data.params == {"head": "4,2", "steps": "none", "rate": "0.1"}
    assert run.data.metrics["loss"] == 0.5 and math.isnan(run.data.metrics["odd"])


def test_files_are_there_whole_or_not_at_all(store):
    run_id = store.start("run")
    with pytest.raises(OSError), store.files.writing(run_id, "weights") as folder:
        (folder / "half").write_text("x")
        raise OSError
    assert store.files.needs_writing(run_id, "weights")
    with pytest.raises(StudyError, match="missing"), store.files.reading(store.get(run_id), "weights"):
        pass
    with store.files.writing(run_id, "weights") as folder:
        (folder / "deep").mkdir()
        (folder / "deep/a.json").write_text("[1]")
    for text in ("1", "2"):
        store.files.write_text(run_id, "b.json", text)
    run = store.get(run_id)
    assert [store.files.read_json(run, path) for path in ("weights/deep/a.json", "b.json")] == [[1], 2]
    assert store.files.holds(run, "weights") and store.files.is_intact(run)
    assert not store.files.holds(run, "features.npz") and not store.files.needs_writing(run_id, "weights")


def test_copies_of_a_store_share_its_runs_and_make_each_folder_once(store):
    copies = [pickle.loads(pickle.dumps(store)) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        [inner] = set(pool.map(lambda copy: copy.folder("task", "bag"), copies))
        list(pool.map(lambda n: copies[n].set_tags(inner, {f"n{n}": n}), range(4)))
    assert names(store.find()) == ["task", "task / bag"]
    assert {Tag.PARENT: store.folder("task"), "n0": "0", "n3": "3"}.items() <= store.get(
        inner
    ).data.tags.items()


def test_searches_outlast_their_storage_object(store):
    optuna.create_study(storage=store.trial_storage(), study_name="s").optimize(lambda trial: 1, n_trials=2)
    assert len(optuna.load_study(study_name="s", storage=store.trial_storage()).trials) == 2

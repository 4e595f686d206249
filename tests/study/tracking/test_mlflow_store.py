import shutil
import sqlite3
import uuid
from contextlib import closing

import pytest
from mlflow.exceptions import MlflowException

from pipelines.shipped import resolve
from study.core.errors import StudyError, UserError
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def test_analysis_finds_all_of_2500_runs(workspace):
    workspace.spec["families"] = {"linear": {"kind": "linear", "members": 2500}}
    workspace.spec["analysis"] |= {"max_size": 3}
    workspace.spec["combiners"] = []
    assert workspace.study("member") == 0
    [first], [plan] = workspace.members(), load_plans(workspace.store, resolve(workspace.write_spec()).spec)
    with (
        closing(sqlite3.connect("mlflow.db")) as database,
        database,
    ):  # through the client, this takes a minute
        for table in ("runs", "tags", "latest_metrics"):
            database.execute(
                f"create temp table a_{table} as select * from {table} where run_uuid = ?",
                [first.info.run_id],
            )
        for job in plan.bag("linear")[1:]:
            run_id = uuid.uuid4().hex
            database.execute("update a_tags set value = ? where key = 'study.member_key'", [job.key])
            for table in ("runs", "tags", "latest_metrics"):
                database.execute(f"update a_{table} set run_uuid = ?", [run_id])
                database.execute(f"insert into {table} select * from a_{table}")
    task = workspace.results()
    assert (task["systems"]["linear/soft"]["members"], task["missing"]) == (2500, [])


def test_names_with_quotes_stay_text(workspace):
    workspace.spec |= {"name": 'it\'s "a" `study` % $(x)', "families": {"linear": {"kind": "linear"}}}
    assert workspace.study("bag") == workspace.study("bag") == 0
    assert len(workspace.members()) == 1
    assert workspace.results()["systems"]["linear"]["members"] == 1


def test_a_run_of_a_later_format_is_refused(workspace):
    store = workspace.store
    run = store.client.get_run(store.start("future", tags={"study.format": "2"}))
    with pytest.raises(UserError, match="later release"):
        store.files.read_json(run, "job.json")


def test_a_deleted_experiment_is_explained(workspace):
    workspace.store.client.delete_experiment(workspace.store.experiment_id)
    with pytest.raises(UserError, match="mlflow experiments restore"):
        workspace.store.start("run")


def test_a_full_database_is_named_through_sqlalchemys_preamble():
    words = (
        "(raised as a result of Query-invoked autoflush)\n(sqlite3.OperationalError) database or disk is full"
    )
    with pytest.raises(StudyError, match="disk is full\nFree some space"), explained_faults():
        raise MlflowException(words)


def test_links_carry_no_credentials(workspace):
    assert MlflowStore("s", "http://ann:secret@127.0.0.1:9/mlflow/").ui_root == "http://127.0.0.1:9/mlflow"


def test_a_copy_of_a_store_gets_its_own_files_in_the_same_process(workspace, tmp_path_factory):
    run_id = (store := workspace.store).start("a run")
    store.files.write_text(run_id, "note.json", "1")
    folder = shutil.copytree(workspace.folder, tmp_path_factory.mktemp("copy") / "study")
    (copy := MlflowStore("tiny", f"sqlite:///{folder}/mlflow.db")).files.write_text(run_id, "note.json", "2")
    assert [each.files.read_json(each.get(run_id), "note.json") for each in (store, copy)] == [1, 2]

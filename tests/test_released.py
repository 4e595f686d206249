"""A program that was written against the release keeps working. `fixtures/surface.py` lists its names."""

import json
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from study import released
from tests.fixtures.surface import parameters

ROOT = Path(__file__).parents[1]
SURFACE = json.loads((ROOT / "tests/fixtures/surface.json").read_text())
KEYWORDS = {
    old: new for owners in released.PARTS.values() for parts in owners.values() for old, new in parts.items()
}
KEYWORDS["survey"] = "profile"


@pytest.mark.parametrize("module", SURFACE)
def test_every_released_name_is_there_and_takes_its_arguments(module):
    for name, expected in SURFACE[module].items():
        *owners, last = name.split(".")
        owner = reduce(getattr, owners, import_module(module))
        fields = {
            field for kind in getattr(owner, "__mro__", ()) for field in vars(kind).get("__annotations__", ())
        }
        assert hasattr(owner, last) or last in fields, name
        if expected and name not in ("Job", "Store.find"):  # which take only keywords, and are tried below
            found = parameters(getattr(owner, last))
            if hasattr(getattr(owner, last), "model_fields"):
                assert set(expected) <= set(found), name
                continue
            named = [each for each in expected if each != "options"]
            assert [KEYWORDS.get(each, each) for each in found[: len(named)]] == [
                KEYWORDS.get(each, each) for each in named
            ], name


def test_a_released_program_trains_finds_and_reads_its_members(workspace):
    from pipelines.analyze import analysis_of
    from pipelines.bag import bag
    from study.inputs import Inputs
    from study.plan import Job
    from study.slots import Slot
    from study.tracking.crew import Crew
    from study.tracking.records import PREDICTIONS, read_job
    from study.tracking.seals import sealed

    from pipelines.command import open_command
    from pipelines.shipped import resolve_spec
    from study.members.rows import Survey
    from study.tracking.store import Store

    workspace.spec |= {"families": {"linear": {"kind": "linear"}}, "combiners": []}
    with open_command(spec := resolve_spec(workspace.write_spec()), "bag", True) as command:
        bag(command)
        [plan] = command.plans()
        assert analysis_of(command, plan).chosen.name == "linear"
        assert command.crew.presence is command.presence
        assert Inputs(data=plan.data, surveys={"a": Survey("r")}).surveys["a"].revision == "r"
        [job], [refit] = plan.bag("linear"), plan.refit("linear")
        assert (job.refit, refit.refit, refit.lesson) == (False, True, "")
        assert Job(**dict(job), refit=True).key == job.model_copy(update={"refit": True}).key == refit.key
        crew = Crew(presence=command.presence, settings=spec.launcher, slots=[Slot("cpu", 1)])
        assert list(crew.complete("refit", [refit])) == [refit.key]
    store = Store("tiny")
    [run] = store.find(member_key=job.key)
    assert read_job(store, store.client.get_run(run.info.run_id)) == job
    assert PREDICTIONS in sealed(run)
    with store.files.writing(run.info.run_id, "notes", seal=False) as folder:
        (folder / "a.txt").touch()
    assert not sealed(store.client.get_run(run.info.run_id), "notes")


def test_a_callers_own_kind_may_still_define_survey():
    from study.members.linear import Linear, LinearFamily

    from study.members.rows import Survey

    class Own(Linear):
        @classmethod
        def survey(cls, family, texts):
            return Survey("own", weight_bytes=super().survey(family, texts).weight_bytes)

    assert Own.profile(LinearFamily(kind="linear"), ["a", "b"]) == Survey("own", weight_bytes=20)


def test_patching_an_old_module_reaches_todays(monkeypatch):
    monkeypatch.setattr("study.slots.MOST_WORKERS", 3)
    assert import_module("study.engine.slots").MOST_WORKERS == 3


def test_the_product_uses_no_old_module():
    old = re.compile(rf"(?:from|import) ({'|'.join(map(re.escape, released.MODULES))})\b(?![.\w])")
    files = [file for top in ("study", "pipelines", "benchmarks") for file in (ROOT / top).rglob("*.py")]
    assert [file.name for file in files if old.search(file.read_text())] == []

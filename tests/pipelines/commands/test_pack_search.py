"""A search travels with its members, and goes on in another store."""

import json
import shutil
import socket
from pathlib import Path

import optuna
import pytest
from optuna_dashboard import get_note

from benchmarks import search as search_benchmark
from benchmarks import six_tasks
from study.store.format import Tag
from study.store.packs.searches import PackedSearch
from study.tracking.processes.drivers import TrackedDriver
from tests import tiny
from tests.pipelines.commands.test_pack import contents
from tests.workspace import Workspace


def searching(workspace, encoder):
    workspace.spec["families"]["bert"] = tiny.family(encoder(), members=2, epochs=2)
    workspace.spec |= {"search": {"family": "bert", "trials": 4, "seeds": 2}, "keep_weights": False}
    return workspace


@pytest.fixture(scope="module")
def source(tmp_path_factory, empty_database, encoder):
    """A finished study in `whole`, and in `broken` the same as it stood when a trial was interrupted."""
    source = searching(Workspace(tmp_path_factory.mktemp("source"), empty_database, encoder()), encoder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(source.folder)
        report = optuna.Trial.report

        def interrupted(trial, *args):
            report(trial, *args)
            if trial.number == 2:
                raise KeyboardInterrupt

        with patch.context() as stopping:
            stopping.setattr(optuna.Trial, "report", interrupted)
            assert source.study("search") == 130
        assert source.study("pack", "-o", "broken") == 0
        assert source.study("run") == source.study("pack", "-o", "whole") == 0
        source.found = source.results()
    return source


@pytest.fixture
def elsewhere(workspace, encoder):
    return searching(workspace, encoder)


def study_in(workspace):
    storage = workspace.store.trial_storage()
    [name] = optuna.get_all_study_names(storage)
    return optuna.load_study(study_name=name, storage=storage)


def trials(workspace):
    return [
        (each.state, each.params, each.value, each.intermediate_values) for each in study_in(workspace).trials
    ]


def outcome(results):
    found = results["searches"]["bert"]
    return (
        [(each["settings"], each["scores"]) for each in found["trials"]],
        found["confirmation"],
        found["settings"],
    )


def steps(workspace):
    runs = workspace.members(family="bert")
    return {
        run.data.tags[Tag.MEMBER_KEY]: (run.data.metrics["steps"], run.data.metrics["kept_step"])
        for run in runs
    }


def test_a_finished_search_arrives_whole_and_never_trains(source, elsewhere, capsys):
    assert elsewhere.study("unpack", source.folder / "whole") == 0
    assert "4 trials unpacked for the finished search of bert" in capsys.readouterr().out
    assert trials(elsewhere) == trials(source)
    assert steps(elsewhere) == steps(source)
    study = study_in(elsewhere)
    [first, _] = map(elsewhere.store.get, study.trials[0].user_attrs["mlflow_runs"])
    assert first.info.run_name == "mood bert trial 0 seed 0"
    assert elsewhere.store.link(first) in get_note(optuna.Trial(study, study.trials[0]._trial_id))

    runs = len(elsewhere.store.find(status=None))
    assert elsewhere.study("unpack", source.folder / "whole") == 0
    assert len(elsewhere.store.find(status=None)) == runs
    assert elsewhere.study("run", "--out", "out") == 0
    assert "bag: 0 trained, 3 reused" in capsys.readouterr().err
    found = json.loads(Path("out/results.json").read_text())["tasks"]["mood"]
    assert all(found[key] == source.found[key] for key in ("searches", "systems", "learning"))
    assert elsewhere.study("pack", "-o", "again") == 0
    assert contents(Path("again")) == contents(source.folder / "whole")


def test_an_interrupted_search_goes_on_to_the_same_end_and_repeats_no_member(source, elsewhere, capsys):
    packed = shutil.copytree(source.folder / "broken", elsewhere.folder / "packed")
    assert elsewhere.study("unpack", packed) == 0
    assert "2 trials unpacked for the unfinished search" in capsys.readouterr().out
    assert len(elsewhere.members()) == 6  # with the first seeds of the two interrupted trials
    assert elsewhere.study("run") == elsewhere.study("pack", "-o", packed) == 0
    assert len(elsewhere.members()) == len(source.members())
    assert contents(packed) == contents(source.folder / "whole")


def test_a_store_that_is_behind_catches_up_and_never_packs_over_the_later_file(source, elsewhere):
    packed = shutil.copytree(source.folder / "whole", elsewhere.folder / "packed")
    elsewhere.spec["search"]["trials"] = 2
    assert elsewhere.study("search") == elsewhere.study("pack", "-o", packed) == 0
    assert contents(packed) == contents(source.folder / "whole")
    elsewhere.spec["search"]["trials"] = 4
    assert elsewhere.study("unpack", source.folder / "broken", packed) == 0
    assert outcome(elsewhere.results()) == outcome(source.found)


def test_a_spec_with_the_found_settings_and_no_search_takes_the_bag(source, elsewhere):
    del elsewhere.spec["search"]
    elsewhere.spec["families"]["bert"] |= source.found["searches"]["bert"]["settings"]
    assert elsewhere.study("unpack", source.folder / "whole") == 0
    assert len(elsewhere.members()) == 3
    assert elsewhere.study("unpack", source.folder / "broken") == 2


def test_the_file_holds_no_text_path_host_or_run(source):
    text = next(source.folder.glob("whole/mood/search-*")).read_text()
    ids = [run.info.run_id for run in source.members()]
    assert not any(
        word in text for word in (str(source.folder.parent), socket.gethostname(), "seconds", *ids)
    )


def changed(change):
    def spoil(path):
        change((file := PackedSearch.read(path)).contents)
        file.write()

    return spoil


@pytest.mark.parametrize(
    ("spoil", "override", "message"),
    [
        (lambda path: None, "search.seeds=1", "seeds is 2 there and 1 here"),
        (lambda path: None, "families.bert.epochs=5", "epochs is 2 there and 5 here"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "seed=0", "is damaged"),
        (lambda path: path.write_text('{"format": 2}'), "seed=0", "is from a later release"),
        (changed(lambda file: file.trials.pop(0)), "seed=0", "is damaged"),
        (changed(lambda file: file.outcome.settings.update(holdout=7)), "seed=0", "is damaged"),
    ],
)
def test_a_search_that_does_not_fit_changes_nothing(source, elsewhere, capsys, spoil, override, message):
    packed = shutil.copytree(source.folder / "whole", elsewhere.folder / "packed")
    spoil(next(packed.glob("mood/search-*")))
    assert elsewhere.study("unpack", packed, "--set", override) == 2
    assert message in capsys.readouterr().err
    assert elsewhere.store.find(status=None) == []


def test_trials_are_not_mixed_with_other_ones_or_added_under_a_live_command(source, elsewhere, capsys):
    assert elsewhere.study("unpack", source.folder / "broken") == 0
    before, store = trials(elsewhere), elsewhere.store
    packed = shutil.copytree(source.folder / "whole", elsewhere.folder / "packed")
    changed(lambda file: file.trials[1].settings.update(holdout=0.2))(next(packed.glob("mood/search-*")))
    assert elsewhere.study("unpack", packed) == 2
    assert "has other trials than this store" in capsys.readouterr().err
    [search] = store.find({Tag.ROLE: "search"})
    store.set_tags(search.info.run_id, {Tag.SEARCHED_BY: store.start("live", tags=TrackedDriver.tags())})
    assert elsewhere.study("unpack", source.folder / "whole") == 2
    assert "Another command is searching" in capsys.readouterr().err
    assert trials(elsewhere) == before


def test_the_table_of_searches_comes_from_the_packs_alone(source, elsewhere, capsys):
    elsewhere.spec["tasks"]["later"] = elsewhere.spec["tasks"]["mood"] | {
        "dev": "test.csv",
        "test": "dev.csv",
    }
    options = ["--spec", elsewhere.write_spec(), "--figure", "sizes.svg", "--packs"]
    six_tasks.main([*options, str(source.folder / "whole")])
    printed, search = capsys.readouterr().out, source.found["searches"]["bert"]
    [row] = [line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| mood")]
    assert row[1] == "16, 10%, 2"
    assert row[3].startswith("Won") != search["kept_spec"]
    scores = [
        source.found["systems"][name]["test"]["weighted_f1"]
        for name in ("bert/single", "bert/soft", "linear")
    ]
    assert [cell.split()[0] for cell in row[4:7]] == [f"{100 * score:.1f}" for score in scores]
    tried = [run.data.metrics["steps"] for run in source.members(stage="search")]
    assert f"trained {len(tried)} members for {sum(tried):.0f} steps" in printed
    assert "left out: later" in printed and "mood: 2 members" in Path("sizes.svg").read_text()
    with pytest.raises(SystemExit, match="2"):
        six_tasks.main([*options, str(source.folder / "broken")])
    assert elsewhere.store.find(status=None) == []


def test_the_table_of_trials_has_each_seeds_score(source, capsys):
    search_benchmark.main(["--packs", str(source.folder / "whole")])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if "|" in line]
    search = source.found["searches"]["bert"]
    scores = [trial["scores"] for trial in search["trials"]] + list(search["confirmation"].values())
    assert [row[2] for row in rows[2:]] == [", ".join(f"{100 * s:.1f}" for s in each) for each in scores]
    search_benchmark.main(["--packs", str(source.folder / "broken")])
    assert "has not finished" in capsys.readouterr().out


def test_mlflow_points_to_the_report_and_a_grouping_run_lasts_as_long_as_its_runs(source):
    store = source.store
    *_, last = holders = store.find({Tag.REPORT: "report.html"})
    assert [run.info.run_name for run in holders] == ["Report: tiny run", "Report: tiny analyze"]
    [task] = store.find({Tag.ROLE: "task"})
    assert f"/runs/{last.info.run_id}/artifacts/report.html" in task.data.tags[Tag.NOTE]
    groups = {run.info.run_id: run.info for run in store.find() if Tag.FOLDER in run.data.tags}
    nested = [run for run in store.find() if Tag.PARENT in run.data.tags]
    assert len(nested) > len(groups) > 5
    for run in nested:
        group = groups[run.data.tags[Tag.PARENT]]
        assert group.start_time <= run.info.start_time <= run.info.end_time <= group.end_time
    assert task.info.end_time == max(run.info.end_time for run in source.members())

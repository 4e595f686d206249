import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pipelines.arguments.studies import STAGES
from pipelines.cli import main
from pipelines.project import arguments
from tests import tiny

ROOT = Path(__file__).parents[3]


def study(*words, **options):
    return subprocess.run([sys.executable, "-m", "pipelines", *words], capture_output=True, **options)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("familes={}", 'Did you mean "families"?'),
        ("tasks.mood.train=absent.csv", "absent.csv"),
        ("tasks.mood.label=verdict", 'no column "verdict"'),
        ("tasks.mood.train=calm.csv", "calm.csv"),
        (
            "families.bert.encoder=nobody/nothing",
            'families.bert: The encoder "nobody/nothing" could not be loaded',
        ),
        ("families.bert.max_length=100", "Set max_length to 64 or less"),
        ("search={family: bert, space: {max_length: [16, 100]}}", "Set max_length to 64 or less"),
        ("families.lstm={kind: lstm, vectors: absent.txt}", "absent.txt"),
        ("launcher.device=cuda:7", 'there is no "cuda:7" here'),
    ],
)
def test_bad_input_exits_with_2_and_the_fix_before_any_run_starts(workspace, capsys, override, message):
    tiny.write_table(workspace.folder / "calm.csv", [(text, "calm") for text, _ in tiny.posts(50)])
    assert workspace.study("run", "--set", override) == 2
    error = capsys.readouterr().err
    assert message in error
    assert sum(not line.startswith("  ") for line in error.splitlines()) <= 5  # besides the rows read
    assert workspace.store.find(status=None) == []


def test_a_missing_spec_under_mlflow_says_where_paths_start(monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_RUN_ID", "0")
    with pytest.raises(SystemExit, match="2"):
        main(["run", "absent.yaml"])
    assert "starts at the project's folder" in capsys.readouterr().err


def test_analysing_an_empty_store_says_what_to_do(workspace, capsys):
    assert workspace.study("analyze") == 2
    assert "study run" in capsys.readouterr().err


def test_help_imports_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pipelines", "--help"], capture_output=True
    )
    assert b"analyze" in result.stdout
    assert not [name for name in (b"torch", b"mlflow", b"numpy", b"optuna") if name in result.stderr]


def test_normalize_gives_a_line_for_each_line():
    result = study("normalize", "pum", input="\ufeff#DinnerTime :)\r\n\nनमस्ते a&#10;b".encode())
    assert result.stdout.decode().split("\n") == ["Dinner Time smile", "", "नमस्ते a b", ""]
    assert (
        study("normalize", "pum", input=b"caf\xe9").returncode == study("normalize", "nope").returncode == 2
    )


def test_every_stage_is_an_entry_point():
    entries = yaml.safe_load((ROOT / "MLproject").read_text())["entry_points"]
    stages = {name: entry["command"].split()[4] for name, entry in entries.items()}
    assert stages == {"main" if stage == "run" else stage: stage for stage in [*STAGES, "check"]}


def test_entry_point_parameters_become_arguments():
    parameters = ["run", "a=b.yaml", "--set=a=1 'b=[x, y]'", "--task=", "--out=my folder"]
    assert arguments(parameters) == ["run", "a=b.yaml", "--set=a=1", "--set=b=[x, y]", "--out=my folder"]

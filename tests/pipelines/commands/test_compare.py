import json
from pathlib import Path

import pytest


def test_two_families_are_compared_with_the_baseline_still_in_the_spec(workspace, capsys):
    bag = {"kind": "linear", "members": 2, "holdout": 0.3}
    workspace.spec["families"] = {
        "whole": bag,
        "hasty": bag | {"most_characters": 10},
        "linear": {"kind": "linear"},
    }
    workspace.spec["combiners"], names = [], ("whole/single", "hasty/single", "linear")
    assert (workspace.study("compare", *names), workspace.study("bag")) == (2, 0)
    task, runs = workspace.results(), len(workspace.store.find(status=None))
    systems = task["systems"]
    capsys.readouterr()

    assert workspace.study("compare", *names, "--json") == 0
    first, _, _ = json.loads(capsys.readouterr().out)["comparisons"]
    assert first["scores"] == pytest.approx([systems[name]["test"][first["metric"]] for name in names[:2]])
    assert first["p"] <= first["p_holm"] and first["fixed_seeds"] == []
    assert workspace.study("compare", names[0], task["baselines"]["linear"], "--json") == 0
    [alone] = json.loads(capsys.readouterr().out)["comparisons"]
    assert alone["difference"] == systems["whole/single"]["test"]["versus"]["linear"]

    assert workspace.study("compare", *names, "--out", "paper") == 0
    printed = capsys.readouterr().out
    assert "making 3 comparisons" in printed and "not all counted for linear." in printed
    assert "(whole), mean of 2 seeds" in Path("paper/tables/comparison.tex").read_text()
    assert workspace.study("compare", *names, "--json", "--set", "analysis.score_test=false") == 0
    assert json.loads(capsys.readouterr().out)["comparisons"][0]["split"] == "dev"
    assert workspace.study("compare", "whole", "linear") == 2
    assert len(workspace.store.find(status=None)) == runs

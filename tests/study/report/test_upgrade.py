import json
import tarfile
from copy import deepcopy
from pathlib import Path

import pytest

from study.report.page import render
from study.report.upgrade import upgraded

FIXTURES = Path(__file__).parents[2] / "fixtures"


def results_in(fixture):
    with tarfile.open(FIXTURES / f"format-{fixture}.tar.xz") as archive:
        return json.load(archive.extractfile("./written/results.json"))


@pytest.mark.parametrize("fixture", ["3-labels", "5-long", "7-probed", "9-partial"])
def test_an_earlier_releases_results_still_give_a_report_and_are_left_as_they_were(fixture):
    results = results_in(fixture)
    before = deepcopy(results)
    assert "Why was it chosen?" in render(results)["report.html"]
    assert results == before


def test_results_that_lack_nothing_are_not_changed():
    results = results_in("10-ruled")
    assert upgraded(results) == results

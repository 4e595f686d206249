"""The first screen's figures, and the lines that close a run."""

import pytest

from study.analysis.task import analyze_task
from study.report.cells import compares, in_points
from study.report.sections.closing import closing_lines
from study.report.sections.operating import holds, operating_point
from study.report.sections.tiles import tiles
from study.report.sections.warnings import warnings
from tests.simulation import World, make_spec

RUNNING = {"memory": 280_000_000, "ms": 72.2, "slow_ms": 171}
MODEL = {"onnx": True, "int8": True, "passed_over": [], "bytes": 150_000_000, "running": RUNNING}
SCORES = {"rows": 300, "old": 0.781, "new": 0.8, "difference": {"value": 0.019, "interval": [-0.004, 0.04]}}
PROMOTED = {"model": "models:/forum", "version": "3", "alias": "champion", "given": "champion", "holder": "2"}
PROMOTED |= {"reason": "One reason.\nAnother.", "scores": SCORES}


@pytest.fixture(scope="module")
def task():
    spec = make_spec(combiners=[], operating_point={"error": 0.1})
    found = analyze_task(spec, "posts", World(rows=1000).evidence(spec)).results
    shipping = {"picked": found["chosen"], "systems": {found["chosen"]: MODEL}}
    return found | {"shipping": shipping, "promotion": PROMOTED}


def test_the_first_screen_has_four_figures(task):
    score, automatic = (
        task["systems"][task["chosen"]]["served"]["test"],
        task["operating_point"]["test"]["automatic"],
    )
    assert [tile[:2] for tile in tiles(task)] == [
        ("Score (weighted F1)", f"{100 * score['weighted_f1']:.1f}"),
        ("Cost to serve", "150 MB"),
        ("Automatic", f"{automatic['value']:.1%}"),
        ("Old against new", "78.1 → 80.0"),
    ]
    assert f"{automatic['hits']} of 1,000 test posts" in tiles(task)[2].notes
    assert tiles(task)[3].notes[0] == "+1.9 points (−0.4 to +4.0), within noise"


def test_a_share_that_the_model_is_not_set_to_is_not_passed_off_as_its_own(task):
    assert tiles(task | {"operating_point": None})[2].title == "Could be automatic"


def test_however_much_there_is_to_say_it_takes_four_lines(task):
    failed = {"family": "large", "fault": "It has\nno weights."}
    troubled = task | {"missing": ["A bag lacks a member."], "clock": {"undone": [failed]}}
    verdict, cost, champion, warning = closing_lines(troubled)
    assert verdict.startswith("Use the ensemble of 8 models. It scores")
    assert cost.startswith("Cost: 150 MB on disk, 280 MB of memory, 72 ms a post, ")
    assert champion == "Version 3 replaces version 2 as champion. One reason. Another."
    assert warning == "Warning: A bag lacks a member. The report has 1 more warning."
    assert warnings(troubled)[1].startswith("large was left out.")


def test_a_model_that_was_refused_is_not_recommended(task):
    refused = task | {"promotion": PROMOTED | {"given": "challenger", "scores": None}}
    verdict, _, champion = closing_lines(refused)
    assert verdict.startswith("Don't switch") and champion.endswith("study promote models:/forum/3")
    assert tiles(refused)[3][1:] == ("Not replaced", ["Version 2 stays champion"])


def test_the_cost_of_another_system_is_not_passed_off_as_the_chosen_ones(task):
    other = task | {"shipping": {"picked": "ngrams", "systems": {"ngrams": MODEL}}}
    assert "The export and its cost are those of ngrams" in closing_lines(other)[-1]


@pytest.mark.parametrize(
    ("value", "interval", "answer", "words"),
    [
        (0.042, [0.01, 0.08], "Yes.", "which meets the target."),
        (0.042, [0.01, 0.12], "Yes, so far.", "which meets the target, though more posts"),
        (0.12, [0.08, 0.2], "Not on test", "which misses the target, but within noise."),
        (0.2, [0.12, 0.3], "No.", "which misses the target."),
    ],
)
def test_a_promise_is_said_to_be_met_or_missed_before_any_doubt(task, value, interval, answer, words):
    point = task["operating_point"]
    error = point["test"]["error"] | {"value": value, "interval": interval}
    point = point | {"test": point["test"] | {"error": error}}
    assert holds(point).startswith(answer) and words in operating_point(point)
    assert bool(warnings(task | {"operating_point": point})) == (answer == "No.")


def test_a_lead_whose_interval_touches_zero_is_read_once():
    lead = {"value": 0.011, "interval": [-0.0001, 0.022]}
    assert (compares(lead), in_points(lead)) == ("is not clearly better than", "+1.1 points (0.0 to +2.2)")

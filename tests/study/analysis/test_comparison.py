from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind

from study.analysis.comparison import compare_systems, holm
from study.analysis.stats.bootstrap import Bootstrap, Estimate
from study.analysis.task import analyze_task
from study.core.errors import UserError
from study.ensembles.combiner import softmax
from study.report.sections.comparisons import comparison_notes
from study.report.sections.tables import tables_of
from tests.simulation import FAMILIES, QUICK, World, make_spec

METRIC = "macro_f1"


def p_values(rng, members, groups, luck, leaning, lead=0.0, rows=120):
    """Test each pair of three families, which but for a `lead` differ only by seeds and by groups."""
    truth, group = rng.integers(2, size=rows), np.arange(rows) % (groups or rows)
    shared, draws = (
        rng.normal(size=(rows, 2)),
        Bootstrap(truth, 2, 400, rng.integers(99), group if groups else None),
    )
    draws, scores = draws.measuring({METRIC: draws.measures[METRIC]}), []
    for name, skill in {"a": 1.5 + lead, "b": 1.5, "c": 1.5}.items():
        skill = skill + luck * rng.normal(size=(members, 1, 1)) + leaning * rng.normal(size=(rows, 1))[group]
        bag = softmax(shared + skill * np.eye(2)[truth] + 0.3 * rng.normal(size=(members, rows, 2)))
        scores.append(draws.vote({name: bag})[METRIC])
    return [(scores[one] - scores[other]).p_value() for one, other in ((0, 1), (0, 2), (1, 2))]


@pytest.mark.parametrize(
    ("members", "groups", "luck", "leaning"),
    [(2, None, 0.7, 0), (5, None, 0.7, 0), (1, 8, 0, 0.8), (1, None, 0, 0.8)],
    ids=["two seeds", "five seeds", "eight groups", "rows alone"],
)
def test_equal_systems_are_seldom_told_apart(members, groups, luck, leaning):
    rng = np.random.default_rng(0)
    found = [p_values(rng, members, groups, luck, leaning) for _ in range(200)]
    each, any_of_three = np.mean(np.less(found, 0.05)), np.mean([min(holm(p)) < 0.05 for p in found])
    print(f"False positives: {each:.1%} of the pairs, and {any_of_three:.1%} of the studies after Holm")
    assert each < 0.08 and any_of_three < 0.08


def test_a_real_lead_is_found():
    rng = np.random.default_rng(0)
    assert np.mean([holm(p_values(rng, 5, None, 0.3, 0, lead=1.5))[0] < 0.05 for _ in range(30)]) > 0.7


def test_where_only_the_seeds_matter_it_is_about_welchs_test():
    rng, truth = np.random.default_rng(0), np.arange(5000) % 2
    right = [rng.random(5000) < rng.normal(mean, 0.04, (10, 1)) for mean in (0.74, 0.7)]
    draws = Bootstrap(truth, 2, 1000, 0)
    ours, theirs = (
        draws.single(np.where(each, truth, 1 - truth), str(at))[METRIC] for at, each in enumerate(right)
    )
    welch = ttest_ind(*(each.mean(1) for each in right), equal_var=False).confidence_interval()
    assert (ours - theirs).as_difference()["interval"] == pytest.approx(list(welch), abs=0.006)


def test_a_rounding_error_is_no_difference():
    assert (Estimate(np.array(0.1 + 0.2), np.zeros(9)) - Estimate(np.array(0.3), np.zeros(9))).p_value() == 1


def test_holms_steps():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def analysed(world=None, **blocks):
    spec = make_spec(**{"combiners": ["hard", "family"]} | blocks)
    return analyze_task(spec, "posts", (world or World()).evidence(spec))


@pytest.fixture(scope="module")
def analysis():
    return analysed()


def test_a_bags_gain_has_one_interval_wherever_it_is_given(analysis):
    task = analysis.results
    gain = task["curves"]["bert"]["test"]["gain"]
    [found] = compare_systems({"posts": analysis}, ["bert/soft", "bert/single"])
    assert found["by_group"] and found["fixed_seeds"] == []
    assert found["difference"]["interval"] == pytest.approx(gain["interval"])
    low, high = task["systems"]["bert/single"]["test"]["versus"]["best_family"]["interval"]
    assert [-high, -low] == pytest.approx(gain["interval"])
    assert "bert/single" not in [row[0] for row in tables_of(task)["differences"].rows]


def test_the_table_of_differences_has_the_interval_of_the_prose_when_test_has_copies():
    spec, data = make_spec(combiners=[]), World().data()
    data.splits["test"].loc[:99, "text"] = data.splits["train"]["text"][:100]
    task = analyze_task(spec, "posts", World().evidence(spec, data=data)).results
    table = tables_of(task)["differences"]
    said = task["systems"]["bert/soft"]["served"]["test"]["versus"]["linear"]["interval"]
    assert table.rows[0][table.header.index("Over ngrams, test")].interval == said


def test_a_familys_only_member_has_one_score():
    world = World(labels=tuple("abcdefgh"))
    task = analysed(
        world, families={"ngrams": FAMILIES["ngrams"]}, analysis=QUICK | {"decision": "balanced"}
    ).results
    table, score = tables_of(task)["members"], task["systems"]["ngrams"]["test"]["weighted_f1"]
    assert task["families"]["ngrams"]["members"][0]["test"] != score
    assert table.rows[0][table.header.index("Test")].value == score


def test_the_correction_counts_every_pair_of_every_task(analysis):
    names = list(analysis.scored)
    found = compare_systems({"one": analysis, "two": analysis}, names)
    assert len(found) == len(names) * (len(names) - 1)
    least = min(found, key=lambda each: each["p"])
    assert least["p_holm"] == pytest.approx(least["p"] * len(found))
    assert all((each["p"] < 0.05) == (np.prod(each["difference"]["interval"]) > 0) for each in found)


def test_it_says_whose_seeds_it_could_not_count(analysis):
    found = compare_systems({"posts": analysis}, ["bert/soft", "ngrams", "all/family"])
    assert "not all counted for ngrams, all/family." in " ".join(
        comparison_notes(found, {"posts": analysis.results})
    )


def test_systems_with_the_same_answers_do_not_differ(analysis):
    twins = replace(analysis, scored=dict.fromkeys(["ngrams", "twin"], analysis.scored["ngrams"]))
    [found] = compare_systems({"posts": twins}, ["ngrams", "twin"])
    assert (found["difference"], found["p_holm"]) == ({"value": 0, "interval": [0, 0]}, 1)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["ngrams", "ngrams"], "two different systems"), (["bert", "ngrams"], "are: bert/single, bert/soft")],
)
def test_a_wrong_name_is_explained(analysis, names, message):
    with pytest.raises(UserError, match=message):
        compare_systems({"posts": analysis}, names)

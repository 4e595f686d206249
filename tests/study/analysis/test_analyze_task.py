from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from study.analysis.task import analyze_task
from study.core.metrics import score
from study.ensembles import COMBINERS
from study.ensembles.system import System
from study.report.sections.answer import against_cheapest, why
from tests.simulation import FAMILIES, QUICK, World, make_spec

EVERY = [*COMBINERS, "stacking+calibration", "family+prior_shift"]
THREE = FAMILIES | {"roberta": {"kind": "transformer", "encoder": "roberta", "members": 2}}


def analysed(spec, world=None, **parts):
    return analyze_task(spec, "posts", (world or World()).evidence(spec, **parts))


def without_test(results):
    if isinstance(results, dict):
        return {key: without_test(value) for key, value in results.items() if key != "test"}
    return list(map(without_test, results)) if isinstance(results, list) else results


@pytest.mark.parametrize(
    ("blocks", "names"),
    [
        (
            {},
            "bert/single bert/soft bert/hard ngrams "
            "all/family all/stacking all/greedy all/family+calibration",
        ),
        ({"families": {"ngrams": {"kind": "linear"}}}, "ngrams all/family+calibration"),
        (
            {"families": THREE, "combiners": [{"kind": "soft", "families": ["bert", "roberta"]}]},
            "bert/single bert/soft ngrams roberta/single roberta/soft bert+roberta/soft",
        ),
    ],
)
def test_names(blocks, names):
    analysis = analysed(make_spec(**blocks))
    assert list(analysis.results["systems"]) == names.split()
    assert list(analysis.systems) == [name for name in names.split() if not name.endswith("/single")]


def test_shuffled_test_labels_change_nothing_but_test_scores():
    point = {"label": "OAG", "precision": 0.8, "review": 0.1}
    spec = make_spec(combiners=EVERY, operating_point=point, ablation={"family": "bert", "members": 3})
    data = World().data()
    data.splits["test"]["label"] = np.random.default_rng(0).permutation(data.splits["test"]["label"])
    before, after = analysed(spec), analysed(spec, data=data)
    assert before.systems == after.systems
    assert before.chosen == after.chosen
    assert without_test(before.results) == without_test(after.results)
    assert before.results["systems"] != after.results["systems"]


def test_a_restored_system_gives_the_reported_scores_from_the_members_it_names():
    spec, world = make_spec(combiners=EVERY), World()
    bags = {"bert": world.bag("bert", 8)[1::2], "ngrams": world.bag("ngrams", 1)}
    analysis = analysed(spec, bags=bags)
    for name, fitted in analysis.systems.items():
        system = System.from_json(fitted.to_json())
        probabilities = {
            f: np.array([world.probabilities("test", f, i) for i in bag]) for f, bag in system.members.items()
        }
        np.testing.assert_array_equal(system.predict(probabilities), analysis.probabilities[name])
        reported = analysis.results["systems"][name]["test"]["macro_f1"]
        assert reported == pytest.approx(
            score(world.truth("test"), system.predict(probabilities), "macro_f1")
        )


def test_a_fitted_combiner_gets_no_credit_for_fitting_noise():
    world, spec = World(rows=90, signal=0, noise={"head": 4}), make_spec(combiners=["greedy"])
    analysis = analysed(spec, world, bags={"bert": world.bag("bert", 60)})
    greedy = analysis.systems["all/greedy"]
    probabilities = {
        "bert": np.array([world.probabilities("dev", "bert", index) for index in greedy.members["bert"]])
    }
    fitted = score(world.truth("dev"), greedy.predict(probabilities), "weighted_f1")
    assert analysis.results["systems"]["all/greedy"]["dev"]["weighted_f1"] < fitted - 0.1


@pytest.mark.parametrize(("noise", "chosen"), [(0.0, "ngrams"), (2.0, "bert/soft")])
def test_a_bag_is_chosen_only_if_it_is_clearly_better(noise, chosen):
    world = World(noise={"head": noise})
    bags = {"bert": world.bag("bert", 8), "ngrams": world.bag("bert", 1)}
    assert analysed(make_spec(combiners=["hard", "greedy"]), world, bags=bags).chosen.name == chosen


def test_choosing_the_best_gives_up_nothing_on_dev_for_simplicity():
    gaps = {"simplest": [], "best": []}
    for seed, rule in product(range(4), gaps):
        results = analysed(make_spec(analysis=QUICK | {"choose": rule}), World(seed=seed)).results
        scores = {name: system["dev"]["weighted_f1"] for name, system in results["systems"].items()}
        gaps[rule].append(max(scores.values()) - scores[results["chosen"]])
    assert max(gaps["best"]) == 0 < max(gaps["simplest"])


def test_a_system_that_is_named_beforehand_is_chosen_whatever_dev_says():
    world = World(noise={"head": 2.0})
    bags = {"bert": world.bag("bert", 8), "ngrams": world.bag("bert", 1)}
    spec = make_spec(combiners=["hard", "family"], analysis=QUICK | {"choose": "all/family"})
    results = analysed(spec, world, bags=bags).results
    assert results["chosen"] == "all/family" and "all/family" not in results["choice"]["close"]
    assert "named it beforehand" in why(results)


def test_dev_chooses_while_the_named_system_is_unfinished():
    world, spec = World(), make_spec(combiners=["family"], analysis=QUICK | {"choose": "all/family"})
    assert analysed(spec, world, bags={"ngrams": world.bag("bert", 1)}).chosen.name == "ngrams"


@pytest.mark.parametrize(("name", "time"), [("simple", None), ("all/stacking", None), ("bert/soft", "3m")])
def test_a_choice_must_be_a_rule_or_a_system_that_the_spec_is_sure_to_make(name, time):
    with pytest.raises(ValueError, match=f'analysis.choose: there is no "{name}". Choose from: simplest'):
        make_spec(combiners=["soft", "family"], analysis={"choose": name}, time=time)


def test_searched_families_and_aggregations_are_optimistic():
    aggregations = {"pum": {"families": ["bert", "roberta"]}}
    analysis = analysed(make_spec(families=THREE, aggregations=aggregations, search={"family": "bert"}))
    systems = analysis.results["systems"]
    sober = [name for name in systems if not systems[name]["optimistic"]]
    assert sober == ["ngrams", "roberta/single", "roberta/soft", "roberta/hard"]
    assert systems["pum"]["members"] == 2 * 2  # two of each family, and the aggregators are none
    evidence = World().evidence(make_spec(families=THREE, aggregations=aggregations))
    fed = [member.probabilities["test"] for name in ("bert", "roberta") for member in evidence.bags[name][:2]]
    vote = score(evidence.data.targets("test"), sum(fed), "weighted_f1")
    versus = analysis.results["aggregations"]["pum"]["versus_soft"]["test"]
    assert versus["value"] == pytest.approx(systems["pum"]["test"]["weighted_f1"] - vote)
    assert "pum" not in analysis.systems["all/family"].members


def test_refit_keeps_the_combiner_and_has_no_dev_score():
    spec, retrained = make_spec(refit=True, operating_point={"review": 0.2}), World(signal=3)
    refits = {name: retrained.bag(name, 8, splits=["test"]) for name in FAMILIES}
    analysis = analysed(spec, refits=refits)
    results, on_dev = analysis.results, analysis.systems[analysis.results["chosen_on_dev"]]
    assert analysis.chosen == replace(on_dev, name=f"{on_dev.name}/refit", refit=True)
    assert results["systems"][results["chosen"]]["dev"] is None
    assert (
        results["systems"][results["chosen"]]["test"]["macro_f1"]
        > results["systems"][on_dev.name]["test"]["macro_f1"]
    )


def test_a_refit_that_is_lacking_or_impossible_is_reported():
    lacking = analysed(make_spec(refit=True))
    assert not lacking.chosen.refit
    assert "refit" in lacking.results["missing"][0]
    spec = make_spec(refit=True, aggregations={"pum": {"families": ["bert"]}})
    impossible = analysed(spec, aggregators={"pum": World(signal=9).bag("pum", 1)})
    assert impossible.chosen.name == "pum"
    assert "not refitted" in impossible.results["notes"][-1]


def test_no_finished_member():
    analysis = analysed(make_spec(), bags={"bert": [], "ngrams": []}, missing=["No member is finished."])
    assert (analysis.chosen, analysis.systems, analysis.probabilities) == (None, {}, {})
    assert analysis.results["missing"] == ["No member is finished."]


def test_posts_come_from_dev_and_slices_cover_every_row():
    data = World().data()
    data.splits["dev"]["slice:author"] = [f"author {row % 70}" for row in range(300)]
    results = analysed(make_spec(combiners=[]), data=data).results
    assert all(post["id"].startswith("dev") for posts in results["posts"].values() for post in posts)
    assert all(post["label"] != post["predicted"] for post in results["posts"]["wrong"])
    authors = results["diagnosis"]["dev"]["slices"]["author"]
    assert (sum(part["rows"] for part in authors), sum(part["values"] for part in authors)) == (300, 70)


def test_a_loss_to_tfidf_on_test_is_said_even_if_another_family_did_best_on_dev():
    spec, world = make_spec(combiners=[]), World()
    evidence = world.evidence(spec)
    evidence.bags["ngrams"][0].probabilities["test"] = np.eye(3, dtype=np.float32)[world.truth("test")]
    results = analyze_task(spec, "posts", evidence).results
    assert results["baselines"]["best_family"] == "bert/soft"
    assert against_cheapest(results).startswith("On test the chosen system trails a cheap tf-idf model")

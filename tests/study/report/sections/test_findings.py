import pytest

from study.analysis.task import analyze_task
from study.core.rates import rate
from study.report.frame import with_code
from study.report.sections import findings, verdicts
from study.report.sections.answer import why
from study.report.sections.findings import distillation
from tests.simulation import World, make_spec


@pytest.mark.parametrize(
    ("kept", "words"),
    [(0.8, "keeps 80% of"), (-3.5, "keeps none of"), (1.4, "keeps all of"), (None, "no gain to keep")],
)
def test_the_share_that_a_student_keeps_stays_within_sense(kept, words):
    found = {
        "teacher": "bert/soft",
        "single": "bert/single",
        "unlabelled": 0,
        "gains": {"dev": {"student": 0.04, "teacher": 0.05, "kept": kept}},
        "rows_per_second": {"student": 1000, "teacher": 100},
    }
    assert words in distillation(found)


@pytest.mark.parametrize(
    ("kept", "start", "words"),
    [
        ({"leet": (1, 2)}, "That can't be told", "“leet” (2 posts)"),
        ({"leet": (0, 2), "spaced": (60, 60)}, "Not on these posts", "to judge “leet” (2 posts)"),
        ({"leet": (0, 2), "spaced": (57, 60)}, "Now and then", "“spaced”, changes the answer for 3 of 60"),
        ({"leet": (20, 50), "spaced": (57, 60)}, "Yes", "“leet”, changes the answer for 30 of 50"),
    ],
)
def test_a_disguise_of_few_posts_shows_nothing(kept, start, words):
    said = findings.disguises([{"disguise": name, "unchanged": rate(*each)} for name, each in kept.items()])
    assert said.startswith(start) and words in said


@pytest.mark.parametrize(
    ("confusion", "words"),
    [
        (
            [[90, 2], [7, 1]],
            "Its commonest mistake is to take “b” for “a”, which it does for 7 of the 8 test posts",
        ),
        ([[9, 2], [2, 1]], "One of its commonest mistakes is to take “a” for “b”"),
        (
            [[[9, 1], [2, 8]], [[10, 0], [6, 4]]],
            "is to miss “b”, which it does for 6 of the 10 test posts that have",
        ),
        ([[9, 0], [0, 1]], ""),
    ],
)
def test_the_commonest_mistake_is_a_sentence(confusion, words):
    multilabel = isinstance(confusion[0][0], list)
    task = {
        "labels": ["a", "b"],
        "several_labels": multilabel,
        "diagnosis": {"test": {"confusion": confusion}},
    }
    said = verdicts.commonest_mistake(task)
    assert words in said and bool(said) == bool(words)


def test_cross_fitted_posts_are_counted_once():
    task = {"rows": {"train": 2000, "dev": 2000, "test": 1}, "cross_fitted": True}
    assert findings.posts(task) == "2,000 posts, each predicted out of fold · 1 test post"
    assert findings.posts(task | {"cross_fitted": False}).startswith("2,000 train posts · 2,000 dev posts")


@pytest.mark.parametrize(
    ("confirmation", "reason"), [({}, "scored best of the 3 trials"), ({"spec": [0.7]}, "but not when both")]
)
def test_a_search_that_changed_nothing_says_that_the_starting_settings_stand(confirmation, reason):
    outcome = {"kept_spec": True, "trials": [{}] * 3, "best": 2, "confirmation": confirmation}
    said = verdicts.search_helped("bert", outcome)
    assert said.startswith("No. The starting settings of bert stand.") and reason in said


@pytest.mark.parametrize(
    ("arms", "planted", "words"),
    [
        (["both", "head", "split"], "head", "comes mainly from the head's initialisation"),
        (["both", "head", "split"], "order", "comes mainly from the split, batch order and dropout together"),
        (["both", "split"], "head", "Add `head`, `order` and `split-alone` to `ablation.arms`"),
        (["head", "order"], "head", "To test the split too, train the arm `split-alone`"),
    ],
)
def test_any_arms_give_an_answer_or_the_way_to_one(arms, planted, words):
    spec = make_spec(ablation={"family": "bert", "arms": arms}, combiners=[])
    world = World(rows=800, noise=dict.fromkeys(("head", "order", "split"), 0.2) | {planted: 1.2}, test=None)
    trained = {name: bag for name, bag in world.arms("bert", 10).items() if name in arms}
    task = analyze_task(spec, "posts", world.evidence(spec, arms=trained)).results
    assert words in findings.source(task["ablation"])


def test_sources_that_tie_come_with_the_way_to_part_them():
    spec = make_spec(ablation={"family": "bert", "arms": ["head", "order"]}, combiners=[])
    world = World(rows=100, noise=dict.fromkeys(("head", "order", "split"), 1.2), test=None)
    trained = {name: bag for name, bag in world.arms("bert", 4).items() if name in ("head", "order")}
    said = findings.source(
        analyze_task(spec, "posts", world.evidence(spec, arms=trained)).results["ablation"]
    )
    assert "can't be told apart" in said and "a larger `ablation.members`" in said


@pytest.mark.parametrize(("rule", "lead"), [("simplest", "2.4"), ("safest", "4.8")])
def test_the_reason_for_a_choice_gives_the_margin_of_its_own_rule(rule, lead):
    spec = make_spec(combiners=[])
    task = analyze_task(spec, "posts", World().evidence(spec)).results
    other = next(name for name in task["systems"] if name != task["chosen"])
    task["analysis"]["choose"] = rule
    task["choice"] |= {"best": other, "gap": 0.02, "standard_error": 0.024}
    assert f"2.0 points more, but a lead must be over {lead} to displace the {rule} system." in why(task)


def test_backticks_become_code_and_the_rest_stays_text():
    assert with_code("<b> or `a: <i>`") == "&lt;b&gt; or <code>a: &lt;i&gt;</code>"

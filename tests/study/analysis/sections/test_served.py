"""The headline, in the results, the answer, the card, the terminal and MLflow, is the served model's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from pipelines.scoreboard import print_outcome
from study.analysis.evidence import MemberResult
from study.analysis.task import analyze_task
from study.data.task import FOLD
from study.engine.stages.report import _points
from study.export.card import model_card
from study.report.page import render
from study.report.sections import verdicts
from study.report.sections.answer import against_cheapest, verdict
from study.report.sections.tiles import tiles
from study.report.write import results_of
from tests.simulation import FAMILIES, QUICK, World, make_spec

LINEAR = {"ngrams": FAMILIES["ngrams"]}


class Study:
    def __init__(self, world=None, parts=None, **blocks):
        self.spec, self.world = make_spec(**{"combiners": []} | blocks), world or World()
        self.evidence = self.world.evidence(self.spec, **parts or {})
        self.analysis = analyze_task(self.spec, "posts", self.evidence)
        self.results = results_of(self.spec, {"posts": self.analysis})
        self.task = self.results["tasks"]["posts"]
        self.served = self.task["systems"][self.task["chosen"]]["served"]

    def given(self, name=None):
        """Return the answers on test that an export of the system would give."""
        system = self.analysis.systems[name or self.task["chosen"]]
        probabilities = self.analysis.pools[system.name].member_probabilities(system.members, "test")
        return system.decide(system.predict(probabilities))[0]

    def card(self, name=None):
        return model_card(self.spec, "posts", self.task, self.analysis.systems[name or self.task["chosen"]])

    def page(self):
        return render(self.results)["report.html"]

    def printed(self, capsys):
        print_outcome(self.results, "report.html")
        return " ".join(capsys.readouterr().out.split())


def stuck(index, rows=300):
    constant = np.tile([0.98, 0.01, 0.01], (rows, 1))
    return MemberResult(index, f"stuck{index}", {"dev": constant, "test": constant}, {})


def test_with_an_operating_point_every_headline_is_of_the_answers_that_are_served(capsys):
    study = Study(World(rows=1500, signal=1.2), operating_point={"label": "CAG", "precision": 0.93})
    truth, given, task = study.world.truth("test"), study.given(), study.task
    expected, usual = f1_score(truth, given, average="weighted"), task["systems"][task["chosen"]]["test"]
    assert study.served["test"]["weighted_f1"] == pytest.approx(expected)
    assert study.served["test"]["before_point"] == pytest.approx(usual["weighted_f1"])
    assert expected < usual["interval"][0]

    lead, page = f"At its operating point it scores {100 * expected:.1f} weighted F1", study.page()
    assert (
        lead in study.printed(capsys)
        and "At its operating point" in page
        and f"<dd>{100 * expected:.1f} " in page
    )
    assert f"| test | 1,500 | {expected:.2%} |" in study.card()
    assert ("posts/test_weighted_f1", pytest.approx(expected), 0) in _points("posts", task)
    found = task["diagnosis"]["test"]["confusion"][0][0]
    assert found == ((given == 0) & (truth == 0)).sum() == task["operating_point"]["test"]["recall"]["hits"]

    cheap = f1_score(truth, study.given("ngrams"), average="weighted")
    assert f"| test | 1,500 | {cheap:.2%} |" in study.card("ngrams")
    assert study.served["test"]["versus"]["linear"]["value"] == pytest.approx(expected - cheap)


def test_a_rival_that_misses_the_target_is_not_passed_off_as_its_equal():
    world = World(rows=1500)
    bags = {"bert": world.bag("bert", 8), "ngrams": replace(world, signal=0.4).bag("ngrams", 1)}
    study = Study(world, {"bags": bags}, operating_point={"label": "OAG", "precision": 0.9})
    assert against_cheapest(study.task).endswith(
        "reaches the operating point's target, so their scores don't compare."
    )


def test_a_system_that_reaches_the_target_is_chosen_over_a_higher_score_that_does_not():
    world = World(rows=1500)
    [sure] = replace(world, signal=2.5).bag("bert", 1)  # right more often, but as sure of its mistakes
    sure.probabilities["dev"] = np.eye(3)[sure.probabilities["dev"].argmax(-1)]
    parts = {"bags": {"bert": [sure], "ngrams": world.bag("ngrams", 1)}}
    study = Study(world, parts, operating_point={"label": "OAG", "precision": 0.8})
    assert (Study(world, parts).task["chosen"], study.task["chosen"]) == ("bert", "ngrams")
    assert "Ruled out as short of the operating point&#39;s target: bert." in study.page()


@pytest.mark.parametrize("combiner", ["weighted", "greedy"])
def test_a_vote_is_described_by_the_families_that_it_keeps(combiner):
    world, third = World(), {"svc": {"kind": "svc"}}
    bags = {name: world.bag(name, 1) for name in FAMILIES}
    bags["svc"] = replace(world, signal=0.7).bag("ngrams", 1)  # the same errors, and less to say
    study, name = (
        Study(world, {"bags": bags}, families=FAMILIES | third, combiners=[combiner]),
        f"all/{combiner}",
    )
    entry, kept = study.task["systems"][name]["served"], study.analysis.systems[name].members
    assert set(entry["weights"]) == set(kept) == {"bert", "ngrams"} and entry["left_out"] == 0
    assert sum(entry["weights"].values()) == pytest.approx(1)
    for text in (entry["title"], study.card(name)):
        assert "SVC" not in text
        assert all(
            f"({family}, {share:.0%} of the weight)" in text for family, share in entry["weights"].items()
        )


def test_a_collapsed_member_is_scored_in_the_plain_vote_and_left_out_of_every_served_system():
    world = World()
    bag = [*world.bag("bert", 2), stuck(2), stuck(3)]
    bags, every = {"bert": bag, "ngrams": [stuck(0)]}, ["hard", "family", "weighted", "stacking", "greedy"]
    study = Study(world, {"bags": bags}, combiners=every, analysis=QUICK | {"choose": "safest"})
    systems, truth = study.task["systems"], world.truth("test")
    assert [each["collapsed"] for each in study.task["families"]["bert"]["members"]] == [
        False,
        False,
        True,
        True,
    ]
    for name, system in study.analysis.systems.items():
        assert systems[name]["served"]["collapsed"] == (name == "ngrams")
        assert name == "ngrams" or (set(system.members) == {"bert"} and max(system.members["bert"]) < 2)
    for entry, members in ((systems["bert/soft"], bag), (systems["bert/soft"]["served"], bag[:2])):
        vote = sum(member.probabilities["test"] for member in members).argmax(-1)
        assert entry["members"] == len(members)
        assert entry["test"]["weighted_f1"] == pytest.approx(f1_score(truth, vote, average="weighted"))
    assert "It leaves out 2 collapsed members." in study.card("bert/soft")
    assert "Don't rely on this model" in study.card("ngrams")


def test_an_aggregation_leaves_out_the_aggregators_that_a_collapsed_member_feeds():
    bags = {"bert": [stuck(0), World().bag("bert", 2)[1]]}
    study = Study(parts={"bags": bags}, aggregations={"pum": {"families": ["bert"]}})
    assert study.analysis.systems["pum"].members == {"pum": [1]}


def test_a_collapsed_system_is_not_chosen_even_if_it_scores_highest():
    truth = np.repeat([0, 1], [285, 15])
    world = World(labels=("fine", "rude"))
    world.truth = lambda split: truth
    answers = {"ngrams": np.zeros(300, int), "bert": np.repeat([0, 1], [200, 100])}
    bags = {
        name: [MemberResult(0, name, dict.fromkeys(["dev", "test"], np.eye(2)[each]), {})]
        for name, each in answers.items()
    }
    task = Study(world, {"bags": bags}).task
    assert task["systems"]["ngrams"]["dev"]["weighted_f1"] > task["systems"]["bert"]["dev"]["weighted_f1"]
    assert task["chosen"] == "bert"


@pytest.mark.parametrize(
    ("split", "reason"), [("dev", "It has collapsed"), ("test", "On test, it can't be told")]
)
def test_a_model_that_is_no_better_than_chance_is_not_recommended(split, reason, capsys):
    [member] = World().bag("ngrams", 1)
    member.probabilities[split] = World(signal=-0.3).probabilities(split, "ngrams", 0)
    study = Study(parts={"bags": {"ngrams": [member]}}, families=LINEAR)
    assert study.served["collapsed"] == (split == "dev")
    assert verdict(study.task).startswith("Don't rely on the tf-idf model")
    assert reason in study.printed(capsys) and reason in study.card() and "Use the" not in study.page()


def with_copies(count, split, world, **blocks):
    data = world.data()
    data.splits[split].loc[: count - 1, "text"] = data.splits["train"]["text"][:count].str.upper()
    return Study(world, {"data": data}, **blocks)


@pytest.mark.parametrize("count", [1, 120])
def test_the_headline_leaves_out_copies_and_the_score_on_every_row_is_given_too(count, capsys):
    study = with_copies(count, "test", World())
    truth, test = study.world.truth("test"), study.served["test"]
    ours, cheap = (
        f1_score(truth[count:], study.given(name)[count:], average="weighted") for name in (None, "ngrams")
    )
    whole = f1_score(truth, study.given(), average="weighted")
    assert study.task["systems"][study.task["chosen"]]["test"]["weighted_f1"] == pytest.approx(whole)
    assert (test["weighted_f1"], test["versus"]["linear"]["value"]) == pytest.approx((ours, ours - cheap))
    assert sum(each["rows"] for each in study.task["diagnosis"]["test"]["classes"]) == 300 - count
    printed, page, card = study.printed(capsys), study.page(), study.card()
    assert f"scores {100 * ours:.1f} weighted F1" in printed and f"<dd>{100 * ours:.1f} " in page
    assert all(f"{300 - count} new test posts" in each for each in (printed, page))
    assert f"| test | {300 - count} | {ours:.2%} |" in card
    for text in (page, card):
        assert f"leaves out {count} of the 300 test posts" in text and f"it scores {100 * whole:.1f}." in text
        assert f"tf-idf model, which scores {100 * cheap:.1f}" in text


def test_the_labels_of_copies_move_neither_the_headline_nor_the_promise():
    found = []
    for label in ("CAG", "OAG"):
        data = World().data()
        data.splits["test"].loc[:119, ["text", "label"]] = data.splits["train"]["text"][0], label
        study = Study(parts={"data": data}, operating_point={"label": "OAG", "precision": 0.7, "review": 0.1})
        found.append((study.served["test"] | {"all_rows": None}, study.task["operating_point"]))
    assert found[0] == found[1]


def test_without_test_the_headline_and_the_promise_leave_out_the_copies_in_dev():
    study = with_copies(100, "dev", World(test=None), operating_point={"label": "OAG", "recall": 0.5})
    assert "200 new dev posts" in tiles(study.task)[0].notes
    assert (
        study.task["operating_point"]["dev"]["recall"]["rows"] == (study.world.truth("dev")[100:] == 2).sum()
    )


@pytest.mark.parametrize(("split", "world"), [("test", World()), ("dev", World(test=None))])
def test_a_split_of_nothing_but_copies_is_called_that(split, world):
    study = with_copies(300, split, world, operating_point={"label": "OAG", "recall": 0.5})
    assert f"Every {split} post is a copy of one" in study.page()
    assert bool(study.task["operating_point"]["problem"]) == (split == "dev")


def test_classes_of_a_few_posts_are_named_and_the_others_are_scored_without_them(capsys):
    world = World(labels=("fine", "rude", "spam", "typo"))
    world.truth = lambda split: np.repeat([0, 1, 2, 3], [200, 97, 2, 1])
    [member] = world.bag("ngrams", 1)
    member.probabilities["test"][:, 2:] = 0
    study = Study(world, {"bags": {"ngrams": [member]}}, families=LINEAR, metric="macro_f1")
    large = f1_score(world.truth("test"), study.given(), labels=[0, 1], average="macro")
    assert study.served["test"]["large_classes"]["value"] == pytest.approx(large)
    assert study.served["test"]["macro_f1"] == pytest.approx(large / 2)
    assert "does worst on “rude”" in study.page()
    said = f"to judge “spam” (2), “typo” (1). On the other 2 classes, it scores {100 * large:.1f} ("
    assert said in study.printed(capsys) and said in study.page() and said in study.card()


@pytest.mark.parametrize(
    ("signal", "speed", "verdict"),
    [
        (2, 50, "No: the student is slower than"),
        (5, 110, "No: the student is hardly faster than"),
        (1, 800, "No: the student is 8.0 times as fast as"),
        (2, 800, "Perhaps"),
        (5, 800, "Yes"),
    ],
)
def test_a_student_replaces_its_teacher_only_if_it_is_faster_and_no_worse(signal, speed, verdict):
    def timed(world, family, speed):
        return replace(world.bag(family, 1)[0], metrics={"predict_rows_per_second": speed})

    parts = {"bags": {"ngrams": [timed(World(), "ngrams", 100)]}}
    taught = Study(parts=parts).analysis
    parts["students"] = {
        taught.pools["ngrams"].key(taught.chosen): timed(World(signal=signal), "bert", speed)
    }
    study = Study(parts=parts, distill={"family": "bert"})
    assert verdicts.student_verdict(study.task).startswith(verdict)
    assert verdict in study.page()


def test_a_student_that_was_timed_on_a_busy_machine_is_as_fast_as_its_family():
    bag = [replace(each, metrics={"predict_rows_per_second": 600}) for each in World().bag("bert", 6)]
    taught = Study(parts={"bags": {"bert": bag}}).analysis
    student = replace(bag[0], metrics={"predict_rows_per_second": 60})
    parts = {"bags": {"bert": bag}, "students": {taught.pools["bert/soft"].key(taught.chosen): student}}
    speeds = Study(parts=parts, distill={"family": "bert"}).task["distillation"]["rows_per_second"]
    assert speeds == pytest.approx({"teacher": 100, "student": 600})


def test_the_report_and_the_card_name_the_columns():
    columns = {"text": ("comentario",), "label": ("<final>",), "group": (), "unused": ("account", "date")}
    study = Study(parts={"data": replace(World().data(), columns=columns)}, families=LINEAR)
    assert "Text: “comentario”. Label: “&lt;final&gt;”. Unused: “account”, “date”." in study.page()
    assert "Text: “comentario”. Label: “\\<final\\>”. Unused: “account”, “date”." in study.card()


def test_a_warning_is_in_the_results_the_card_and_the_open_part_of_the_report():
    warning = "Half of the posts are garbled."
    study = Study(parts={"data": replace(World().data(), warnings=(warning,))}, families=LINEAR)
    assert study.task["warnings"] == [warning] and f"Warning: {warning}" in study.card()
    assert warning in study.page().partition("<details")[0]


@pytest.mark.parametrize("serve", ["folds", "refit"])
def test_the_page_says_which_models_predicted_a_dev_of_only_some_folds(serve):
    world = World(rows=100)
    data = world.data()
    dev = data.splits["dev"].assign(**{FOLD: 0})
    train = pd.concat([dev, data.splits["train"].assign(**{FOLD: 1})], ignore_index=True)
    data = replace(data, splits=data.splits | {"train": train, "dev": dev})
    families = {"bert": FAMILIES["bert"] | {"members": 1, "holdout": 0, "patience": None, "serve": serve}}
    page = Study(world, {"data": data}, families=families).page()
    assert "The 100 posts that were predicted so are this study's dev." in page
    assert ("dev tends to understate" in page) == (serve != "folds")


@pytest.mark.parametrize(("name", "title"), [("posts", "# posts"), ("forum", "# forum: posts")])
def test_the_cards_title_says_a_name_once(name, title):
    assert Study(families=LINEAR, name=name).card().splitlines()[0] == title

"""Whether more members, labels or time would help."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from study.analysis.sections.clock import StepSnapshot, scores_over_time
from study.analysis.sections.curves import _enough
from study.analysis.task import analyze_task
from study.members.learning import LEARNING, nested_parts
from study.report.figures import figures_of
from study.report.figures.curves import size
from study.report.sections.outlook import left_out, more_labels, more_members, more_time
from tests.simulation import FAMILIES, World, make_spec


def curve(means, low=0.01, pool=None):
    gains = np.array(means) - means[0]
    bag = World(rows=1).bag("bert", pool or len(means))

    gain = {"value": gains[-1], "interval": [low, 0.1]}
    return {"pool": len(bag), "dev": {"mean": means, "gain": gain}, "enough": _enough(np.array(means), bag)}


FLAT_FROM_THREE = [0.678, 0.691, 0.707, 0.708, 0.713, 0.705]


@pytest.mark.parametrize(
    ("found", "start", "words"),
    [
        (curve(FLAT_FROM_THREE), "3 bert members are enough:", "Training 3 takes 5.0 minutes"),
        (curve(FLAT_FROM_THREE[:4]), "3 bert members are enough:", "average +0.1 points"),
        (curve(FLAT_FROM_THREE, low=-0.01), "3 bert members are enough, as far as", "may be noise"),
        (
            curve([0.700, 0.701, 0.703], low=-0.01),
            "One bert member is enough, as far as",
            "average +0.2 points against that",
        ),
        (curve([0.70, 0.72, 0.74, 0.76]), "Train more than 4 bert members", "from 3 to 4 still adds 2.0"),
        (curve([0.70, 0.72, 0.74, 0.76], pool=9), "Raise `analysis.max_size`", "past 4 bert members"),
    ],
)
def test_a_bag_is_given_one_size(found, start, words):
    assert more_members("bert", found).startswith(start)
    assert words in more_members("bert", found)


def test_the_families_share_each_pair_of_axes_and_that_size_is_marked():
    spec = make_spec(families=dict.fromkeys(["bert", "roberta"], FAMILIES["bert"]), combiners=[])
    task = analyze_task(spec, "posts", World().evidence(spec)).results
    dev, test, flips = size(task).axes
    for axes in (dev, test, flips):
        assert [name for name in axes.get_legend_handles_labels()[1] if name != "Enough"] == [
            "bert",
            "roberta",
        ]
    level = {
        name: curve for name, curve in task["curves"].items() if "are enough" in more_members(name, curve)
    }
    rings = [line.get_xdata()[0] for line in dev.lines if line.get_label() == "Enough"]
    assert rings == [curve["enough"]["members"] for curve in level.values()] != []


def test_each_part_holds_the_one_before_and_its_share_of_every_class():
    strata = np.random.default_rng(0).permutation([0] * 80 + [1] * 16 + [3])
    parts = nested_parts(strata, 1)
    assert [np.bincount(strata[part]).tolist() for part in parts] == [
        [10, 2, 0, 1],
        [20, 4, 0, 1],
        [40, 8, 0, 1],
        [80, 16, 0, 1],
    ]
    assert set(parts[0]) < set(parts[1]) < set(parts[2]) < set(parts[3])


@pytest.mark.parametrize(
    ("rows", "signals", "verdict"),
    [
        (1000, (0.5, 1, 1.5, 2), "Probably."),
        (1000, (1, 2, 2, 2), "Probably not."),
        (40, (1, 2, 2, 2), "Dev's 40 posts can't tell."),
        (60, (1, 1.5, 1.9, 2), "Dev's 60 posts can't tell."),
    ],
)
def test_more_labels_help_only_if_dev_shows_that_the_last_ones_did(rows, signals, verdict):
    spec, world = make_spec(families={"ngrams": FAMILIES["ngrams"]}, combiners=[]), World(rows=rows)
    [member] = world.bag("ngrams", 1)
    heads = [replace(world, signal=signal).probabilities("dev", "ngrams", 0) for signal in signals]
    member.probabilities[LEARNING] = np.stack(heads, 1)
    task = analyze_task(spec, "posts", world.evidence(spec, bags={"ngrams": [member]})).results
    expected = [f1_score(world.truth("dev"), head.argmax(1), average="weighted") for head in heads]
    assert [each["value"] for each in task["learning"]["ngrams"]["dev"]] == pytest.approx(expected)
    assert more_labels(task).startswith(f"{verdict} Going from about {rows // 2} labelled posts")
    assert "learning" in figures_of("posts", task)
    assert more_labels({**task, "learning": {}}).startswith("This study can't tell")


def test_the_posts_that_cannot_tell_are_counted_without_copies():
    spec, world = make_spec(families={"ngrams": FAMILIES["ngrams"]}, combiners=[]), World(rows=400)
    [member], data = world.bag("ngrams", 1), world.data()
    data.splits["dev"].loc[:359, "text"] = data.splits["train"]["text"][0]
    member.probabilities[LEARNING] = np.stack([member.probabilities["dev"]] * 4, 1)
    task = analyze_task(spec, "posts", world.evidence(spec, bags={"ngrams": [member]}, data=data)).results
    assert more_labels(task).startswith("Dev's 40 posts can't tell.")


LARGE = {"family": "large", "what": "family", "seconds": 300, "fault": None}
BROKEN = {"family": "broken", "what": "family", "seconds": None, "fault": "It has no weights."}


@pytest.mark.parametrize(
    ("signals", "undone", "reused", "verdict"),
    [
        ((1, 3), [LARGE], False, "Perhaps: it would train large"),
        ((3,), [LARGE], True, "Perhaps: it would train large"),
        ((1, 3), [LARGE | {"family": "bert", "what": "full form"}], False, "Perhaps: the chosen system has"),
        ((1, 3), [LARGE | {"what": "full form"}, LARGE | {"what": "search"}], False, "Probably not"),
        ((1, 3), [BROKEN], False, "Hardly"),
    ],
)
def test_whether_more_time_helps_follows_from_what_is_left_to_train(signals, undone, reused, verdict):
    spec, world, bags, moments = make_spec(combiners=["weighted"]), World(rows=1000), {}, []
    for place, (name, signal) in enumerate(zip(("ngrams", "bert"), signals, strict=False), 1):
        bags = bags | {name: replace(world, signal=signal).bag(name, 1)}
        moments.append(StepSnapshot(name, "add", 50 * place, reused, bags))
    clock = {"limit": "3m", "seconds": 110, "interrupted": False, "undone": undone}
    clock |= scores_over_time(spec, "posts", world.data(), moments)
    task = analyze_task(spec, "posts", world.evidence(spec, bags=bags, clock=clock)).results
    assert more_time(task).startswith(verdict) and "The limit was 3m" in more_time(task)
    assert ("clock" in figures_of("posts", task)) == (len(signals) > 1)
    if len(signals) > 1:
        assert clock["steps"][-1]["dev"]["value"] == pytest.approx(
            task["systems"]["all/weighted"]["dev"]["weighted_f1"]
        )


def test_a_dev_that_is_too_large_to_fit_at_each_step_gets_a_plain_vote(monkeypatch):
    monkeypatch.setattr("study.analysis.sections.clock.MOST_CELLS", 100)
    world = World()
    bags = {name: world.bag(name, 1) for name in FAMILIES}
    clock = scores_over_time(
        make_spec(), "posts", world.data(), [StepSnapshot("bert", "add", 9, False, bags)] * 2
    )
    answers = sum(member.probabilities["dev"] for [member] in bags.values()).argmax(1)
    expected = f1_score(world.truth("dev"), answers, average="weighted")
    assert (clock["vote"], clock["steps"][-1]["dev"]["value"]) == ("family", pytest.approx(expected))


def test_what_was_left_out_is_named_with_its_price():
    late = left_out({"undone": [LARGE, BROKEN, LARGE | {"what": "search", "seconds": None}]})
    assert late.startswith(
        "There was no time for large (about 5.0 minutes), the search for large's settings."
    )
    assert "broken" not in late

"""The choice when it weighs sizes."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from study.analysis.task import analyze_task
from study.members.kinds import parse_family
from study.members.rows import Profile
from study.members.sizes import BESIDES, Size, exported_bytes, model_bytes
from study.report.sections.answer import ruled_out, why
from study.spec.model import Export
from tests.simulation import QUICK, World, make_spec

MB = 1e6
SIZES = {
    "ngrams": Size(3 * MB),
    "small": Size(35 * MB),
    "frozen": Size(0, 115 * MB, "base"),
    "top": Size(30 * MB, 85 * MB, "base"),
}


def analysed(weak=(), sizes=SIZES, trim=True, **blocks):
    """The `weak` families know little."""
    families = {name: {"kind": "linear"} for name in sizes}
    settings = QUICK | {"choose": "safest", "trim": trim}
    spec = make_spec(families=families, analysis=settings, **{"combiners": ["weighted"]} | blocks)
    world = World(rows=1500, signal=1.5)
    evidence = world.evidence(spec, sizes=sizes)
    for name in weak:
        evidence.bags[name] = replace(world, signal=0.85).bag(name, 1)
    return analyze_task(spec, "posts", evidence)


def families_of(analysis):
    return set(analysis.chosen.members)


def test_families_that_pull_their_weight_stay_and_the_best_small_vote_is_named():
    analysis = analysed()
    assert (analysis.chosen.name, analysis.results["choice"]["trimmed"]) == ("all/weighted", None)
    assert analysis.results["choice"]["small"] == {"system": "ngrams+small/weighted", "max_size": 100 * MB}


def test_a_large_family_goes_on_a_weight_that_keeps_a_small_one():
    sizes = {name: Size(3 * MB) for name in ("ngrams", "small", "other")}
    weight = analysed(["other"], sizes).candidates["all/weighted"].weights["other"]
    assert 0.005 < weight < 0.15
    assert families_of(analysed(["other"], sizes)) == set(sizes)

    large = sizes | {"other": Size(300 * MB)}
    trimmed = analysed(["other"], large)
    assert trimmed.chosen.name == "ngrams+small/weighted"
    assert f"all/weighted without other ({weight:.0%} of the weight)" in why(trimmed.results)
    assert families_of(analysed(["other"], large, trim=False)) == set(sizes)


def test_families_on_one_trunk_go_together_although_neither_alone_saves_much():
    sizes = SIZES | dict.fromkeys(["frozen", "top"], Size(0, 500 * MB, "base"))
    assert families_of(analysed(["frozen", "top"], sizes)) == {"ngrams", "small"}


def test_a_family_that_dev_would_miss_stays_whatever_its_size():
    sizes = {"ngrams": Size(3 * MB), "huge": Size(5000 * MB)}
    assert "huge" in families_of(analysed(["ngrams"], sizes))


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("10MB", {"ngrams"}), ("100MB", {"ngrams", "small"}), ("190MB", set(SIZES))],
)
def test_a_limit_takes_the_vote_that_fits_as_a_spec_would_have_fitted_it(limit, expected):
    analysis = analysed(export={"max_size": limit})
    assert families_of(analysis) == expected
    if len(expected) == 2:
        stated = analysed(combiners=[{"kind": "weighted", "families": ["ngrams", "small"]}])
        name = analysis.chosen.name
        np.testing.assert_allclose(analysis.probabilities[name], stated.probabilities[name])
        assert "Ruled out as too large: frozen, top, all/weighted." in ruled_out(analysis.results)


def test_a_trunk_counts_once_and_only_encoders_shrink():
    assert model_bytes((size, 1) for size in SIZES.values()) == 183 * MB + BESIDES
    profile = Profile(weight_bytes=400_000_000)
    tuned, linear = parse_family({"kind": "transformer", "encoder": "a/b"}), parse_family({"kind": "linear"})
    assert 100 * MB < exported_bytes(tuned, profile) < 115 * MB
    assert exported_bytes(linear, profile) == exported_bytes(tuned, profile, int8=False) == 400 * MB + BESIDES


@pytest.mark.parametrize("size", [100, "100", "large", "-5MB"])
def test_a_size_needs_a_number_and_a_unit(size):
    assert Export(max_size="0.1 GB").max_size == 100 * MB
    with pytest.raises(ValidationError, match="max_size"):
        Export(max_size=size)

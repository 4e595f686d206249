from pathlib import Path

import pytest

from study.core.errors import UserError
from study.spec import Spec
from study.spec.load import build_spec

BLOCKS = {
    "name": "forum",
    "tasks": {"one": {"train": "posts.csv"}},
    "families": {
        "bert": {"kind": "transformer", "encoder": "a/b"},
        "lstm": {"kind": "lstm"},
        "fast": {"kind": "fasttext"},
    },
    "search": {"family": "bert"},
    "ablation": {"family": "bert"},
    "aggregations": {"joint": {"families": ["bert"]}},
    "distill": {"family": "bert"},
}


def build(*overrides, **blocks):
    return build_spec(BLOCKS | blocks, Path("forum.yaml"), overrides)


@pytest.mark.parametrize(
    ("override", "limit"),
    [
        ("families.bert.members=N", 10_000),
        ("tasks.one.families.bert.members=N", 10_000),
        ("ablation.members=N", 10_000),
        ("search.trials=N", 10_000),
        ("search.seeds=N", 1_000),
        ("analysis.resamples=N", 100_000),
        ("analysis.subsets=N", 100_000),
        ("analysis.folds=N", 1_000),
        ("launcher.workers=N", 10_000),
        ("launcher.threads=N", 1_000),
        ("families.bert.epochs=N", 100_000),
        ("families.bert.max_length=N", 1_000_000),
        ("families.bert.head=[8, N]", 10_000),
        ("families.lstm.hidden=N", 10_000),
        ("families.fast.dimensions=N", 10_000),
        ("families.fast.word_ngrams=N", 1_000),
        ("aggregations.joint.hidden=[N]", 10_000),
        ("aggregations.joint.epochs=N", 100_000),
        ("search.space.epochs=[1, N]", 100_000),
        ("search.space.epochs={low: 1, high: N}", 100_000),
        ("distill.settings.epochs=N", 100_000),
    ],
)
def test_a_count_may_reach_its_limit_but_not_pass_it(override, limit):
    assert build(override.replace("N", str(limit))) != build()
    with pytest.raises(UserError, match=rf"{override.partition('=')[0]}.* is {limit + 1:,}.* is {limit:,}\."):
        build(override.replace("N", str(limit + 1)))


def test_counts_that_multiply_are_limited_together():
    with pytest.raises(UserError, match=r"number of members .* limit is 100,000"):
        build("search.trials=1000", "search.seeds=1000")
    with pytest.raises(UserError, match=r"tasks times families .* limit is 10,000"):
        build(tasks={f"t{n}": {"train": "posts.csv"} for n in range(4000)})


def test_a_list_that_is_too_long_is_refused():
    with pytest.raises(UserError, match="length of combiners is 1,001"):
        build(combiners=["soft"] * 1001)
    with pytest.raises(UserError, match=r"length of families\.bert\.head is 101"):
        build(f"families.bert.head={[8] * 101}")


def test_a_stored_spec_loads_whatever_its_counts():
    stored = build().model_dump(mode="json")
    stored["families"]["lstm"]["epochs"] = 10**6
    assert Spec.model_validate(stored).families["lstm"].epochs == 10**6

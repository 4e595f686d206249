import numpy as np
import pandas as pd
import pytest

from study.data.load import prepare
from study.data.picks import Picks
from study.data.reading import read_splits
from study.data.settings import Source
from study.data.splits.history import History

OLD = [f"an old post, number {number}" for number in range(200)]
POOL = [f"a new post, number {number}" for number in range(400)]
PICKS = Picks.of(POOL, range(100))


@pytest.fixture
def load(tmp_path):
    def loaded(texts, history=(), picks=(), columns=None, **keys):
        rows = pd.DataFrame({"text": texts, "label": np.resize(["ok", "rude"], len(texts))} | (columns or {}))
        rows.to_csv(tmp_path / "posts.csv", index=False)
        source = Source.model_validate({"train": tmp_path / "posts.csv", "test_share": 0.2} | keys)
        return prepare(read_splits(source), source, History(history, (), picks))

    return loaded


def scored(data):
    return {*data.texts("dev"), *data.texts("test")}


@pytest.mark.parametrize("keys", [{"dev_share": 0.2}, {"folds": 4}], ids=str)
def test_picks_only_train_this_week_and_the_next(load, keys):
    first, returned = load(OLD, **keys), [f"RT @bob: {text}" for text in POOL[:100]]
    second = load(OLD + returned, [first], [PICKS], **keys)
    assert set(returned) <= set(second.texts("train")) and scored(second) == scored(first)
    assert "Only trained on, and never scored: 100 rows that a model picked for labelling." in second.notes
    assert len(second.repeats("dev")) == len(second.splits["dev"])
    assert load(OLD + returned, [first, second], [PICKS], **keys).fingerprint() == second.fingerprint()
    third = load(OLD + returned + POOL[100:150], [first, second], **keys)
    assert scored(third).isdisjoint(returned) and scored(third) & set(POOL[100:150])


def test_picks_are_known_without_a_store_by_the_columns_that_they_came_with(load):
    ours = {"Predicted Label": [""] * 200 + ["ok"] * 100, "uncertainty": [""] * 200 + ["0.9"] * 100}
    data = load(OLD + POOL[:100], columns=ours, folds=4)
    assert scored(data) == set(OLD) and set(POOL[:100]) <= set(data.texts("train"))
    assert scored(load(OLD + POOL[:100], columns={"uncertainty": ours["uncertainty"]}, folds=4)) > set(OLD)


def test_a_pool_that_was_labelled_whole_is_a_fair_sample(load):
    assert scored(load(OLD + POOL, picks=[PICKS], folds=4)) == {*OLD, *POOL}


def test_a_row_that_was_there_before_it_was_picked_stays_where_it_was(load):
    first = load(OLD + POOL[:100], folds=4)
    assert load(OLD + POOL[:100], [first], [PICKS], folds=4).fingerprint() == first.fingerprint()


def test_a_pick_does_not_bring_a_test_thread_into_train(load):
    threads = {"thread": [f"t{number % 20}" for number in range(300)]}
    data = load(OLD + POOL[:100], picks=[PICKS], columns=threads, group="thread", folds=4)
    assert set(data.splits["train"]["group"]).isdisjoint(data.splits["test"]["group"])
    assert scored(data) == set(OLD) and any(
        "picked rows of a group that is in test" in note for note in data.notes
    )


def test_picks_in_a_stated_test_split_are_left_out(load):
    splits = {"split": ["train"] * 150 + ["test"] * 150}
    data = load(OLD + POOL[:100], picks=[PICKS], columns=splits, test_share=0)
    assert data.texts("test") == OLD[150:]


def test_a_table_of_picks_alone_says_what_its_scores_are_for(load):
    data = load(POOL[:100], picks=[PICKS], folds=4)
    assert scored(data) == set(POOL[:100]) and any("Label a random sample" in each for each in data.warnings)

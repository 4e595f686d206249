import pytest

from study.core.errors import UserError
from study.data.load import load_task
from study.data.must_pass import must_pass_rows
from study.data.settings import Source

KNOWN = [["text", "label"], *([f"POST  number {n}", "Rude"] for n in range(1, 40, 4)), ["a new one", "civil"]]


@pytest.mark.parametrize("keys", [{"test_share": 0.3}, {"test_share": 0.3, "folds": 4, "dev_folds": 1}])
def test_the_posts_train_under_their_own_labels_and_are_never_scored(write, posts, keys):
    data = load_task(Source(train=write(posts), group=None, must_pass=write(KNOWN, "known.csv"), **keys))
    known, rows = (
        {text.lower().replace("  ", " ") for text, _ in KNOWN[1:]},
        must_pass_rows(data.splits["train"]),
    )
    assert known.isdisjoint([*data.posts["dev"], *data.posts["test"]])
    assert sum(post in known for post in data.posts["train"]) == len(rows) == 11
    assert list(rows["label"]) == ["rude"] * 10 + ["civil"]
    assert rows["must_pass"].iloc[0] == "known.csv, row 2"
    assert len(must_pass_rows(data.for_fold(0 if data.folds else None).splits["train"])) == 11


def test_they_leave_a_test_file_and_an_earlier_runs_test_split(write, posts):
    source = Source(train=write(posts), test_share=0.3)
    earlier = load_task(source)
    tested = earlier.splits["test"].iloc[0]
    known = write([["text", "label"], [tested["text"], tested["label"]]], "known.csv")
    data = load_task(Source(train=write(posts), test_share=0.3, must_pass=known), [earlier])
    assert set(data.texts("test")) == set(earlier.texts("test")) - {tested["text"]}
    test = write([["text", "label"], [tested["text"], "rude"], ["other", "civil"]], "test.csv")
    assert load_task(Source(train=write(posts), test=test, must_pass=known)).texts("test") == ["other"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["hi", "spam"]], 'known.csv, row 2 has the label "spam"'),
        ([["hi", "rude"], ["Hi", "civil"]], "row 2 has a post that a later row gives another label"),
    ],
)
def test_a_demand_that_no_model_could_meet_is_refused(write, posts, rows, message):
    with pytest.raises(UserError, match=message):
        load_task(Source(train=write(posts), must_pass=write([["text", "label"], *rows], "known.csv")))

import pandas as pd
import pytest

from study.core.errors import UserError
from study.data.load import load_task
from study.data.settings import Source
from tests import tiny

DAYS = pd.date_range("2024-01-01", periods=100)


@pytest.fixture
def dated(write):
    def load(dates=DAYS, pattern="%d/%m/%Y", **keys):
        cells = [*dates.strftime(pattern).fillna("")] * 2
        rows = [[f"{n} {tiny.WORDS[n % 21]} {n * 7}", "ab"[n // 3 % 2], day] for n, day in enumerate(cells)]
        return load_task(Source(train=write([["text", "label", "Posted"], *rows]), **keys))

    return load


def span(rows):
    return rows["date"].min()[:10], rows["date"].max()[:10]


def test_the_newest_rows_are_test_and_those_before_them_dev(dated):
    data = dated(date="posted")
    assert {name: span(rows) for name, rows in data.splits.items()} == {
        "train": ("2024-01-01", "2024-03-10"),
        "dev": ("2024-03-11", "2024-03-25"),
        "test": ("2024-03-26", "2024-04-09"),
    }
    assert "The test split is the 30 rows from 2024-03-26 to 2024-04-09." in data.notes


def test_with_folds_dev_is_the_newest_one_and_its_model_learns_only_older_rows(dated):
    data = dated(date="posted", folds=4)
    assert (data.folds, data.dev_folds) == (4, 1)
    older, dev = data.for_fold(0).splits["train"], data.splits["dev"]
    assert span(older)[1] < span(dev)[0] <= span(dev)[1] < span(data.splits["test"])[0]
    assert len(data.splits["train"]) == len(older) + len(dev) == 170


def test_rows_without_a_date_only_train(dated):
    data = dated(DAYS.where(DAYS.day != 5), date="posted")
    assert data.splits["train"]["date"].eq("").sum() == 8
    assert any("8 rows without a date" in note for note in data.notes)


def test_too_few_dates_or_an_unclear_order_is_refused_with_a_fix_that_works(dated):
    with pytest.raises(UserError, match="too few rows with different dates"):
        dated(DAYS[:1].repeat(100), date="posted", pattern="%Y-%m-%d")
    early = DAYS[:10].repeat(10)
    with pytest.raises(UserError, match="`date_order: day-first`"):
        dated(early, date="posted")
    assert span(dated(early, date="posted", date_order="day-first").splits["test"])[1] == "2024-01-10"


def test_dates_that_no_key_names_are_mentioned_and_sliced_by_but_decide_no_split(dated):
    data, silent = dated(), dated(date=None)
    assert any('has dates in "Posted"' in note and "`date: Posted`" in note for note in data.notes)
    assert data.splits["dev"]["slice:Posted"].str.startswith("2024-").all()
    assert data.fingerprint() == silent.fingerprint()
    assert not any("dates" in note for note in silent.notes)

import pandas as pd
import pytest

from study.analysis.stats import slices
from study.core.errors import UserError
from study.data.columns.dates import in_periods, looks_like_dates, parse_dates, period_for
from study.data.task import SLICE

DAYS = pd.to_datetime(["2015-02-03", "2015-02-17"]).tolist()


def column(*cells):
    return pd.Series(cells, range(2, len(cells) + 2), str)


@pytest.mark.parametrize(
    "cells",
    [
        ("2015-02-03", "2015-02-17 10:00:00.123"),
        ("2015-02-02T23:30:00-08:00", "2015-02-17 23:30"),
        ("2015/2/3", "2015.02.17"),
        ("03-02-2015 19:45", "17-02-2015 06:48"),
        ("3.2.15", "17.2.15"),
        ("2/3/2015 7:45 PM", "2/17/15 6:48:00 AM PST"),
        ("2015-02-03", "17/02/2015"),
        ("Tue Feb 03 20:19:24 +0000 2015", "Tue, 17 Feb 2015 10:00:00 GMT"),
        ("3-Feb-15", "February 17, 2015"),
        ("20150203", "20150217"),
        ("1422964800", "1424174400.5"),
        ("1422964800000", "1424174400000"),
        ("42038", "42052.75"),
    ],
)
def test_dates_as_people_save_them(cells):
    cells = column(*cells, "", cells[0])
    dates = parse_dates(cells, "created_at", "posts.csv").dt.normalize()
    assert looks_like_dates(cells, "created_at")
    assert (dates.dropna().tolist(), dates.index[dates.isna()].tolist()) == ([*DAYS, DAYS[0]], [4])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("01/01/2015", "03/02/2015"), "row 3 .*\n.*`date_order: day-first` or `date_order: month-first`"),
        (("15/02/03", "15/02/17"), "`date_order: year-first`"),
        (("17/02/2015", "02/18/2015"), "day first .* row 2 .* month first in row 3"),
        (("17/02/2015", "31/02/2015"), 'row 3 has "31/02/2015"'),
        (("2015-02-17", "17-Feb"), 'row 3 has "17-Feb"'),
        (("2015-02-17", "10:30"), 'row 3 has "10:30"'),
    ],
)
def test_what_the_column_leaves_open_is_asked(cells, message):
    with pytest.raises(UserError, match=message):
        parse_dates(column(*cells), "date", "posts.csv")


def test_a_stated_order_settles_it():
    for order, cell in {"day-first": "03/02/15", "month-first": "02/03/15", "year-first": "15/02/03"}.items():
        assert parse_dates(column(cell), "date", "posts.csv", order).tolist() == DAYS[:1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("user_id", ("1422964800", "1424174400")),
        ("version", ("1.2.10", "1.3.11")),
        ("time", ("10:30", "12")),
        ("month", ("May", "June")),
        ("date", ("", "")),
    ],
)
def test_other_columns_are_no_dates(name, cells):
    assert not looks_like_dates(column(*cells), name)


@pytest.mark.parametrize(
    ("days", "rows", "period"),
    [
        (8, 6000, "day"),
        (30, 300, "week"),
        (90, 6000, "week"),
        (365, 6000, "month"),
        (3000, 6000, "year"),
        (3, 9, "day"),
    ],
)
def test_the_period_follows_the_span_and_the_rows(days, rows, period):
    start = pd.Timestamp("2024-01-01")
    assert period_for(pd.Series(pd.date_range(start, start + pd.Timedelta(days=days), rows))) == period


def test_weeks_start_on_monday():
    dates = parse_dates(column("2024-01-01", "", "2023-12-31"), "date", "posts.csv")
    assert in_periods(dates, "week").tolist() == ["week of 2024-01-01", "", "week of 2023-12-25"]


def test_a_tasks_slices_are_periods_in_time_order_unless_their_dates_are_unclear():
    cells = {"date": ["13/01/2024"] * 3 + ["20/12/2023"], "day": ["01/02/2024"] * 3 + ["02/01/2024"]}
    found = slices.columns(pd.DataFrame(cells).add_prefix(SLICE))
    assert [value for value, *_ in slices.parts(found["date"])] == [
        "week of 2023-12-18",
        "week of 2024-01-08",
    ]
    assert found["day"].tolist() == cells["day"]


@pytest.mark.parametrize(
    ("dates", "period"), [(["2015-02-22", "2015-02-23"], "day"), (["2015-02-01", "2015-03-01"], "month")]
)
def test_two_days_are_not_called_two_weeks(dates, period):
    assert period_for(pd.Series(pd.to_datetime(dates * 100))) == period

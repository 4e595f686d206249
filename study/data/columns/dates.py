"""A column of dates: telling one, parsing it as people save it, and grouping it into periods."""

import pandas as pd

from study.core.errors import UserError
from study.data.columns.contents import MONTH, Contents, as_keys
from study.data.limits import MOSTLY
from study.data.names import words_in

DATE_WORDS = frozenset(
    {"date", "datetime", "time", "timestamp", "ts", "day", "month", "epoch", "utc"}
    | {"created", "posted", "published", "sent", "received", "updated"}
)
ORDERS = {"day-first": "%d-%m-%Y", "month-first": "%m-%d-%Y", "year-first": "%Y-%m-%d"}
# Each period's frequency in pandas, and how its first day names it. The names sort in time order.
PERIODS = {
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "week of %Y-%m-%d"),
    "month": ("M", "%Y-%m"),
    "year": ("Y", "%Y"),
}
DAYS = {"day": 1, "week": 7, "month": 28, "year": 365}  # in the shortest of each
MOST_PERIODS, ROWS_A_PERIOD = 20, 50  # in a grouping that is not stated
SAMPLE = 200  # cells

THREE_NUMBERS = r"^(?:\w+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d),?([ T].*|)$"  # and then any time
UNAMBIGUOUS = rf"(?i)^\d{{4}}(?:-\d\d$|[-/.]\d\d?[-/.]\d)|{MONTH}"
NUMBER_OR_VERSION = r"\d+(?:\.\d+)?|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d"
ZONE_NAME = r"(:\d\d(?: ?[AP]M)?) [A-Z]{3,4}\b"  # such as CST, which several zones share
# The range in which a number is taken for a date, with its unit and origin. The last is a spreadsheet's.
COUNTS = ((1e8, 1e10, "s", "unix"), (1e11, 1e13, "ms", "unix"), (2e4, 8e4, "D", "1899-12-30"))


def looks_like_dates(cells: pd.Series, name: str) -> bool:
    """Return whether a sample of the cells is mostly dates. Bare numbers count only under a date's name."""
    sample = Contents(_tidied(cells.iloc[:: len(cells) // SAMPLE + 1]))
    texts = sample.filled
    if DATE_WORDS.isdisjoint(words_in(name)):
        return sample.has_dates and not texts.str.fullmatch(NUMBER_OR_VERSION).any()
    return sample.has_dates or bool(_unambiguous(texts).notna().mean() > MOSTLY)


def parse_dates(cells: pd.Series, name: str, file: str, order: str | None = None) -> pd.Series:
    """Parse a column that is indexed by row number. A time with an offset is converted to UTC.

    A cell without a digit has no date. `order` is one of `ORDERS`, for where the column doesn't settle it.
    """
    texts = _tidied(cells)
    distinct = texts[texts.str.contains(r"\d")].drop_duplicates()
    spelt = distinct.copy()
    if len(numbers := distinct.str.extract(THREE_NUMBERS).dropna()):
        order = order or _settled_order(numbers, distinct, name, file)
        spelt.loc[numbers.index] = _days(numbers, order).dt.strftime("%Y-%m-%d").fillna("") + numbers[3]
    dates = _unambiguous(spelt)
    if len(odd := distinct[dates.isna()]):
        raise UserError(
            f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}" under "{name}", which is no '
            f"{f'{order} ' if order else ''}date.\nWrite it as in 2024-03-31, or empty the cell."
        )
    return dates.set_axis(distinct).reindex(texts).set_axis(cells.index)


def period_for(dates: pd.Series) -> str:
    """Return the period that makes the most groups, without making them too many or too small to read."""
    known, sizes = dates.dropna(), {}
    for period, (frequency, _) in PERIODS.items():
        sizes[period] = known.dt.to_period(frequency).nunique()
    most = min(MOST_PERIODS, max(len(known) // ROWS_A_PERIOD, 2))
    # More groups than that are better than one, which shows no change.
    most = max(most, min((size for size in sizes.values() if size > 1), default=1))
    fitting = [period for period in PERIODS if sizes[period] <= most]
    # Of two that make as many groups, the longer is the better name only if the dates span it.
    days = (known.max() - known.min()).days
    return max(fitting, key=lambda period: (sizes[period], DAYS[period] * (DAYS[period] <= days)))


def in_periods(dates: pd.Series, period: str | None = None) -> pd.Series:
    """Name each date's period, as an ordered categorical. A missing date gets the empty name."""
    frequency, pattern = PERIODS[period or period_for(dates)]
    numbers, periods = pd.factorize(dates.dt.to_period(frequency), sort=True)
    names = [*periods.start_time.strftime(pattern), ""]
    return pd.Series(pd.Categorical.from_codes(numbers % len(names), names, ordered=True), dates.index)


def _tidied(cells: pd.Series) -> pd.Series:
    return as_keys(cells).str.replace(ZONE_NAME, r"\1", regex=True)


def _unambiguous(texts: pd.Series) -> pd.Series:
    """Parse the numbers, and the dates that start with the year or name the month. The others are NaT."""
    written = texts.where(texts.str.contains(UNAMBIGUOUS))
    dates = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    numbers = pd.to_numeric(texts, errors="coerce")
    others = [
        pd.to_datetime(written.where(dates.isna()), format="mixed", utc=True, errors="coerce"),
        pd.to_datetime(texts.where(texts.str.len().eq(8)), format="%Y%m%d", utc=True, errors="coerce"),
        *(
            pd.to_datetime(numbers[numbers.between(low, high)], unit=unit, origin=origin, utc=True)
            for low, high, unit, origin in COUNTS
        ),
    ]
    for other in others:
        dates = dates.fillna(other.dt.as_unit("us"))
    return dates.where(dates.dt.year.between(1900, 2200)).dt.tz_localize(None)


def _days(numbers: pd.DataFrame, order: str) -> pd.Series:
    texts = numbers[0] + "-" + numbers[1] + "-" + numbers[2]
    full, short = (
        pd.to_datetime(texts, format=pattern, errors="coerce").dt.as_unit("us")
        for pattern in (ORDERS[order], ORDERS[order].replace("Y", "y"))
    )
    return short.fillna(full)


def _settled_order(numbers: pd.DataFrame, texts: pd.Series, name: str, file: str) -> str:
    """Return the one order that fits every cell. A year comes first only if it varies less than the day."""
    has_year_last = numbers[0].nunique() >= numbers[2].nunique()
    days = pd.DataFrame({order: _days(numbers, order) for order in list(ORDERS)[: 2 if has_year_last else 3]})
    days = days.dropna(how="all")  # a cell that is no date in any order is named later
    fitting = days.dropna(axis=1)
    if fitting.columns.empty:
        one, other = (days[order].isna().idxmax() for order in ("month-first", "day-first"))
        raise UserError(
            f'{file} has the day first under "{name}" in row {one} ({texts[one]:.40}), and the month first '
            f"in row {other} ({texts[other]:.40}).\nWrite them all in one way, as in 2024-03-31."
        )
    if len(unclear := fitting.index[fitting.ne(fitting.iloc[:, 0], axis=0).any(axis=1)]):
        choices = " or ".join(f"`date_order: {order}`" for order in fitting)
        raise UserError(
            f'{file} doesn\'t show which number is the day under "{name}", as in row {unclear[0]} '
            f"({texts[unclear[0]]:.40}).\nSay which with {choices}."
        )
    return str(fitting.columns[0])

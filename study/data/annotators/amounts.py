"""Parsing counts, shares and weights, as spreadsheets in any country write them."""

import re

import numpy as np
import pandas as pd

from study.core.errors import UserError

AMOUNT = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?\s?%?", re.ASCII | re.IGNORECASE)
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # or else a number with three decimals
SLACK = 0.05  # by which rounded shares may miss their total


def read_amounts(table: pd.DataFrame, file: str, decimal: str = "") -> pd.DataFrame:
    """Parse each cell as a non-negative number, or a blank as NaN. A `decimal` mark is never in doubt."""
    cells = table.apply(lambda column: column.str.normalize("NFKC").str.strip())
    spellings = set(cells.to_numpy().ravel()) - {""}
    ambiguous = {cell for cell in _ambiguous(spellings) if cell[-4] != decimal}
    numbers = {"": np.nan}
    for cell in spellings - ambiguous:
        if AMOUNT.fullmatch(cell):
            numbers[cell] = float(cell.rstrip("%").replace(",", ".")) / (100 if "%" in cell else 1)
    amounts = cells.apply(lambda column: column.map(numbers)).astype(float)
    for name in table:
        if len(odd := cells[name][cells[name].ne("") & ~np.isfinite(amounts[name])]):
            raise UserError(
                f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}" under "{name}".\n'
                "Give a number that is not negative, with no mark between its thousands."
            )
    return amounts


def _ambiguous(spellings: set[str]) -> set[str]:
    """Return the numbers such as 1,200 whose mark could be a decimal or a thousands separator.

    It is decimal if another cell shows that, or if it is a point and every cell has one.
    """
    maybe = set(filter(THOUSANDS.fullmatch, spellings))
    decimal = {mark for cell in spellings - maybe for mark in ".," if mark in cell}
    decimal |= {"."} if maybe == spellings else set()
    return {cell for cell in maybe if cell[-4] not in decimal}


def read_weights(table: pd.DataFrame, column: str, file: str, needed: pd.Index) -> pd.Series:
    """Return the sample weights as text, like every column of a task. The `needed` rows must have one."""
    weights = read_amounts(table[[column]], file, ".")[column]
    if len(blank := needed[weights[needed].isna()]):
        raise UserError(
            f'{file}, row {blank[0]} has nothing under "{column}".\n'
            "Give each row a weight, such as 1 for a usual row and 0 to leave it out."
        )
    return weights.fillna(1).map(repr).astype(str)


def counts_or_shares(amounts: pd.DataFrame, file: str) -> pd.DataFrame:
    """Return a column for each class as counts or shares. Percentages become shares, not a hundred votes."""
    amounts = amounts.fillna(0)
    totals = amounts.sum(axis=1)
    voted = totals[totals > 0]
    if (amounts % 1).eq(0).all(axis=None) and not ((voted / 100 - 1).abs() <= SLACK / 2).all():
        return amounts
    if amounts.le(1).all(axis=None) and len(odd := voted[(voted - 1).abs() > SLACK]):
        raise UserError(
            f"{file}, row {odd.index[0]} has shares that add up to {odd.iloc[0]:.2f}, and not to 1.\n"
            "Give every class its share of the votes, or its count."
        )
    return amounts.div(totals.where(totals > 0, 1), axis=0)

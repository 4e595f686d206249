import pytest

from study.core.points import Points
from study.data.tables.spreadsheet import escape_formula
from study.report.cells import Table
from study.report.latex import to_latex

TABLE = Table(
    "Gains", ["Name", "Gain", "Absent"], [["[a_b]", Points(-0.0123, (-0.02, 0.001), signed=True), None]]
)


@pytest.mark.parametrize("cell", ["=A1", "+A1", "-2+3", "@user", "\tx", "\rx", "  =A1", "\n=A1", "＝A1"])
def test_formulas_become_text(cell):
    assert escape_formula(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["", "NA", "007", "-1", "+0.5", "a=b", "'quoted'", "आक्रामक"])
def test_other_text_is_left_alone(cell):
    assert escape_formula(cell) == cell


def test_a_spreadsheet_gets_numbers_and_a_column_for_each_end_of_an_interval():
    assert TABLE.trimmed().plain() == [["Name", "Gain", "Gain, low", "Gain, high"], ["[a_b]", -1.23, -2, 0.1]]


def test_latex():
    assert r"{[}a\_b{]} & $-$1.2 {\scriptsize ($-$2.0 to +0.1)} & -- \\" in to_latex(TABLE).splitlines()

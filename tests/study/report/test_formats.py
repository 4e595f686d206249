import pytest

from study.core.points import Points
from study.data.tables.spreadsheet import escape_formula
from study.report.cells import MeanPoints, PValue, Table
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
    assert (
        r"{[}a\_b{]} & $-$1.2 {\scriptsize ($-$2.0 to +0.1)} & -- \\" in to_latex(TABLE, "gains").splitlines()
    )


def test_a_papers_table_has_its_names_a_label_the_deviation_and_every_best_score_in_bold():
    rows = [["a/single", MeanPoints(0.7, sd=0.012)], ["b", Points(0.8004)], ["c", Points(0.8001)]]
    table = Table("Scores", ["System", "Test"], rows, names={"a/single": "A & B"}, is_ranked=True)
    lines = to_latex(table, "100% sure").splitlines()
    assert r"\label{tab:100--sure}" in lines and r"A \& B & 70.0 $\pm$ 1.2 \\" in lines
    assert [line[0] for line in lines if "textbf" in line] == ["b", "c"]
    assert table.plain()[:2] == [["System", "Test", "Test, SD"], ["a/single", 70, 1.2]]


def test_a_p_value_is_no_percentage():
    assert [str(PValue(p)) for p in (0.0004, 0.0312)] == ["<0.001", "0.031"]
    assert Table("", ["p"], [[PValue(0.0312)]]).plain() == [["p"], [0.0312]]

"""Tables as LaTeX. They need `booktabs`, and XeLaTeX or LuaLaTeX for scripts other than Latin."""

import unicodedata

from study.core.points import Points
from study.report.cells import Cell, Table

ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # at the start of a row, `\\` would take these as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
    }
)


def escape(text: str) -> str:
    return "".join(" " if unicodedata.category(char) == "Cc" else char for char in text).translate(ESCAPES)


def to_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in [table.header, *table.rows])
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(table.caption)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell) -> str:
    if isinstance(cell, Points) and cell.interval:
        return rf"{escape(cell.figure)} {{\scriptsize ({escape(cell.bounds)})}}"
    return "--" if cell is None else escape(str(cell))

"""Tables as LaTeX. They need `booktabs`, and XeLaTeX or LuaLaTeX for scripts other than Latin."""

import re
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
        "±": r"$\pm$",
    }
)
COLUMN = 58  # the characters that fit across one of a page's two columns


def escape(text: str) -> str:
    return "".join(" " if unicodedata.category(char) == "Cc" else char for char in text).translate(ESCAPES)


def to_latex(table: Table, name: str) -> str:
    """Write a float with the label `tab:NAME`. One that is too wide for a column spans the page."""
    body = [
        [table.names.get(cell, cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows
    ]
    columns = list(zip(table.header, *body, strict=True))
    best = [_best(column) if table.is_ranked else None for column in columns]
    header, *rows = (" & ".join(map(_cell, row, best)) + r" \\" for row in [table.header, *body])
    width = sum(2 + max(len(str(cell)) for cell in column) for column in columns)
    kind, label = "table*" if width > COLUMN else "table", re.sub(r"[\s\\{}%#~^&$,]", "-", name)
    lines = [
        rf"\begin{{{kind}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(table.caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _best(column: tuple[Cell, ...]) -> str | None:
    """Return the highest score as it is printed, so that all which look equal to it are bold."""
    scores = [cell.value for cell in column if isinstance(cell, Points)]
    return Points(max(scores)).figure if scores else None


def _cell(cell: Cell, best: str | None) -> str:
    if not isinstance(cell, Points):
        return "--" if cell is None else escape(str(cell))
    figure = escape(cell.figure)
    figure = rf"\textbf{{{figure}}}" if Points(cell.value).figure == best else figure
    return rf"{figure} {{\scriptsize ({escape(cell.bounds)})}}" if cell.interval else figure

"""The look that all figures share, and their ways into SVG and PDF."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable
from typing import Any
from xml.sax.saxutils import quoteattr

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from study.analysis.results import SplitName
from study.core.metrics import METRIC_TITLES
from study.report.cells import Json

# Okabe and Ito's palette, safe for colour-blind readers. Markers and dashes repeat what colour says.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
PINK, RED, GREY = "#CC79A7", "#D55E00", "#666666"
SPLITS: dict[SplitName, dict[str, Any]] = {
    "dev": {"color": BLUE, "marker": "o", "label": "Dev"},
    "test": {"color": RED, "marker": "s", "label": "Test (reporting only)"},
}
WIDTH = 4.3  # inches, which suits a phone's screen
COLUMN = 3.03  # inches: a column of an ACL paper, which is among the narrowest
LOOKS = ((BLUE, "o"), (ORANGE, "s"), (GREEN, "D"), (PINK, "^"), (RED, "v"), (GREY, "P"))  # for families
LONGEST_LABEL = 24
STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # the viewer shapes the text, which matplotlib's font can't do for most scripts
    "text.parse_math": False,
    "font.sans-serif": ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "figure.figsize": (WIDTH, WIDTH),
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares a search for one, which is slow
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "xtick.color": "#888888",
    "ytick.color": "#888888",
    "xtick.labelcolor": "#222222",
    "ytick.labelcolor": "#222222",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
}
PRINTED: dict[str, Any] = {
    "figure.figsize": (COLUMN, COLUMN),
    "font.size": 7,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
}
MISSING_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"


def to_svg(draw: Callable[[], Figure | None], name: str, title: str = "") -> str | None:
    """Render a drawing as an `<svg>` element, named by its title, with ids that are unique on a page."""
    text = io.StringIO()
    with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        if (figure := draw()) is None:
            return None
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg, named = text.getvalue(), f'<svg role="img" aria-label={quoteattr(title or name)}'
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :].replace("<svg", named, 1))


def to_pdf(draw: Callable[[], Figure | None]) -> bytes | None:
    """Render a drawing at a column's width, unless the font lacks some of its letters."""
    content = io.BytesIO()
    with (
        matplotlib.style.context(["default", STYLE | PRINTED]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("always", MISSING_GLYPH)
        if (figure := draw()) is None:
            return None
        figure.savefig(content, format="pdf", metadata=dict.fromkeys(["Creator", "Producer", "CreationDate"]))
    return None if any(re.match(MISSING_GLYPH, str(each.message)) for each in caught) else content.getvalue()


def sized(height: float, **options: Any) -> Figure:
    """Return a figure as wide as the page or the column, whose height is given for the page."""
    width = matplotlib.rcParams["figure.figsize"][0]
    return Figure((width, height * width / WIDTH), **options)


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure with its panels stacked in one column, so that they read on a narrow screen."""
    figure = sized(height * (1 + 0.75 * (columns - 1)), layout="constrained")
    return figure, list(figure.subplots(rows * columns, squeeze=False, **options).flat)


def side_by_side(columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((2 * WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False, **options).flat)


def legend(figure: Figure, *sources: Axes) -> None:
    entries = {
        name: handle
        for axes in sources
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    ems = figure.get_figwidth() * 72 / matplotlib.rcParams["font.size"]
    columns = int(ems / (4.8 + 0.5 * max(map(len, entries), default=0)))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=max(columns, 1))


def count_along(axes: Axes, title: str) -> None:
    axes.set_xlabel(title)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def metric_title(task: Json) -> str:
    title = METRIC_TITLES[task["metric"]]
    return title[0].upper() + title[1:]


def percent(fractions: Any) -> Any:
    return 100 * np.asarray(fractions, dtype=float)


def label(text: str, longest: int = LONGEST_LABEL) -> str:
    """Shorten a user's text to one line, without the characters that XML forbids."""
    shown = "".join(
        " " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text
    )
    return shown if len(shown) <= longest else shown[: longest - 1] + "…"

"""Estimates with their intervals, one to a row."""

import re
from collections.abc import Sequence
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import SplitName, TaskResults, has_choice
from study.report.figures.style import GREY, SPLITS, label, legend, metric_title, panels, percent
from study.report.sections.names import marked
from study.report.sections.tables import arms_of

Row = dict[SplitName, tuple[float, Sequence[float]]]  # by split, a value and its interval


def scores(task: TaskResults) -> Figure | None:
    if not has_choice(task):
        return None
    systems, metric = task["systems"], task["metric"]
    rows = [
        {split: (found[metric], found["interval"]) for split in SPLITS if (found := system[split])}
        for system in systems.values()
    ]
    figure, axes = _forest([marked(name, task) for name in systems], rows, metric_title(task))
    chosen = list(systems).index(task["chosen"])
    axes.axhspan(chosen - 0.5, chosen + 0.5, color="#eaf3fa", zorder=0)
    axes.get_yticklabels()[chosen].set_fontweight("bold")
    return figure


def gains(task: TaskResults) -> Figure | None:
    if not (arms := arms_of(task)):
        return None
    rows = [
        {split: (on["gain"]["value"], on["gain"]["interval"]) for split in SPLITS if (on := arm[split])}
        for arm in arms.values()
    ]
    title = f"{metric_title(task)}: gain over one member"
    figure, axes = _forest([arm["title"] for arm in arms.values()], rows, title)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    return figure


def _wrapped(name: str) -> str:
    """Break a name into lines, at spaces and before its parts."""
    spaced = re.sub(r"(?=[+/])", " ", label(name, 64))
    return re.sub(r" (?=[+/])", "", fill(spaced, 26, break_on_hyphens=False))


def _forest(names: list[str], rows: list[Row], title: str) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, 1, 0.9 + (0.32 if max(map(len, names)) <= 40 else 0.48) * len(names))
    splits = [split for split in SPLITS if any(split in row for row in rows)]
    for order, split in enumerate(splits):
        shift = 0.32 * (order - (len(splits) - 1) / 2)
        drawn = [(place + shift, *row[split]) for place, row in enumerate(rows) if split in row]
        places, values, intervals = zip(*drawn, strict=True)
        axes.hlines(places, *percent(intervals).T, color=SPLITS[split]["color"], linewidth=1.4)
        axes.plot(percent(values), places, linestyle="none", markersize=5, **SPLITS[split])
    axes.set_yticks(range(len(names)), list(map(_wrapped, names)))
    axes.set(xlabel=title, ylim=(len(names) - 0.5, -0.5))
    axes.grid(False, axis="y")
    legend(figure, axes)
    return figure, axes

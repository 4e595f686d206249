"""Scores and flips against the size of a bag."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import Band, TaskResults
from study.core.metrics import METRIC_TITLES
from study.report.cells import Json
from study.report.figures import style
from study.report.figures.style import (
    GREY,
    LOOKS,
    SPLITS,
    count_along,
    label,
    legend,
    metric_title,
    panels,
    percent,
)
from study.report.sections.outlook import is_rising
from study.report.sections.tables import arms_of

ARM_LOOKS = {
    "both": ("#222222", "o"),
    "head": (style.BLUE, "s"),
    "split": (style.ORANGE, "^"),
    "neither": (GREY, "x"),
    "order": (style.GREEN, "D"),
    "split-alone": (style.PINK, "v"),
}
MOST_MARKERS = 25


def size(task: TaskResults) -> Figure | None:
    if not (curves := task["curves"]):
        return None
    figure, grid = panels(len(task["scored"]) + 1, 1, 0.5 + 2.1 * (len(task["scored"]) + 1))
    *scores, flips = grid
    for (family, curve), (color, marker) in zip(curves.items(), cycle(LOOKS)):
        look: Json = {"color": color, "marker": marker, "label": label(family)}
        for split, axes in zip(task["scored"], scores, strict=True):
            line = curve[split]
            assert line, "every bag is scored on every labelled split"
            _band(axes, line, curve["half"], **look)
            axes.set(title=SPLITS[split]["label"], ylabel=metric_title(task))
        _band(flips, curve["dev"]["flips"], curve["half"], **look)
        if not is_rising(curve):
            count = curve["enough"]["members"]
            ring: Json = {"markersize": 10, "markerfacecolor": "none", "color": "#222222"}
            scores[0].plot(count, percent(curve["dev"]["mean"][count - 1]), "o", label="Enough", **ring)
    flips.set(title="Dev answers that change on retraining", ylabel="Posts (%)", ylim=(0, None))
    for axes in grid:
        count_along(axes, "Members in the bag")
    legend(figure, flips, *scores)
    return figure


def ablation(task: TaskResults) -> Figure | None:
    if not (arms := arms_of(task)):
        return None
    figure, grid = panels(1, len(task["scored"]), 3.6, sharey=True)
    for split, axes in zip(task["scored"], grid, strict=True):
        for name, arm in arms.items():
            color, marker = ARM_LOOKS[name]
            line = arm[split]
            assert line, "every arm is scored on every labelled split"
            mean, low, high = (
                [value - line["mean"][0] for value in each]
                for each in (line["mean"], line["low"], line["high"])
            )
            gains = Band(mean=mean, low=low, high=high)
            _band(axes, gains, arm["half"], opacity=0.07, color=color, marker=marker, label=arm["title"])
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
        axes.set_title(SPLITS[split]["label"])
        count_along(axes, "Members in the bag")
        axes.set_ylabel(f"Gain in {METRIC_TITLES[task['metric']]}")
    legend(figure, *grid)
    return figure


def _band(axes: Axes, line: Band, half: int, opacity: float = 0.14, **look: Any) -> None:
    """Draw a mean and its band, dashed past half the pool, where bags overlap and the band is too narrow."""
    means, sizes = percent(line["mean"]), range(1, len(line["mean"]) + 1)
    look["markevery"] = -(-len(sizes) // MOST_MARKERS)
    axes.fill_between(
        sizes, percent(line["low"]), percent(line["high"]), color=look["color"], alpha=opacity, lw=0
    )
    axes.plot(sizes[:half], means[:half], **look)
    if len(sizes) > half:
        beyond: Json = look | {"label": None, "linestyle": "--", "linewidth": 1.1, "markerfacecolor": "white"}
        axes.plot(sizes[half - 1 :], means[half - 1 :], zorder=1.9, **beyond)

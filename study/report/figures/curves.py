"""Scores and flips against the size of a bag."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import Band, SizeCurve, TaskResults
from study.core.metrics import METRIC_TITLES
from study.data.names import pluralize
from study.report.cells import Json
from study.report.figures import style
from study.report.figures.style import GREY, SPLITS, count_along, label, legend, metric_title, panels, percent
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
    figure, grid = panels(len(curves), 2, 0.4 + 2.7 * len(curves))
    for (family, curve), scores, flips in zip(curves.items(), grid[::2], grid[1::2], strict=True):
        for split, look in SPLITS.items():
            if line := curve[split]:
                _band(scores, line, curve["half"], **look)
                _band(flips, line["flips"], curve["half"], **look)
        if (largest := curve["sizes"][-1]) > curve["half"]:
            scores.axvspan(curve["half"], largest, color="#f3f3f3", zorder=0, label="Past half the pool")
        mark_members(scores, curve)
        scores.set(title=f"{label(family)}: score", ylabel=metric_title(task))
        flips.set(title="Answers that change on retraining", ylabel="Posts (%)", ylim=(0, None))
        count_along(scores, "Members in the bag")
        count_along(flips, "Members in each bag")
    legend(figure, *grid)
    return figure


def mark_members(axes: Axes, curve: SizeCurve) -> None:
    """Mark the bag size that the page recommends."""
    count = curve["enough"]["members"]
    shift, side = (-4, "right") if count > (len(curve["sizes"]) + 1) / 2 else (4, "left")
    axes.axvline(count, color=GREY, linestyle=":", linewidth=1.2)
    places: Json = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "ha": side}
    axes.annotate(pluralize(count, "member"), (count, 0), (shift, 4), fontweight="bold", **places)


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

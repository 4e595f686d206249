"""Estimates with their intervals, one to a line."""

from collections.abc import Sequence
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import (
    SplitName,
    TaskResults,
    has_choice,
)
from study.report.cells import dig
from study.report.figures.style import GREY, SPLITS, label, legend, metric_title, panels, percent
from study.report.tables import marked

RequestQueue = dict[SplitName, tuple[float, Sequence[float]]]  # by split, a value and its interval


def scores(task: TaskResults) -> Figure | None:
    if not has_choice(task):
        return None
    systems, metric = task["systems"], task["metric"]
    lines = [
        {split: (found[metric], found["interval"]) for split in SPLITS if (found := system[split])}
        for system in systems.values()
    ]
    figure, axes = _forest([marked(name, task) for name in systems], lines, metric_title(task))
    chosen = list(systems).index(task["chosen"])
    axes.axhspan(chosen - 0.5, chosen + 0.5, color="#eaf3fa", zorder=0)
    axes.get_yticklabels()[chosen].set_fontweight("bold")
    return figure


def gains(task: TaskResults) -> Figure | None:
    if not (arms := dig(task, "ablation", "arms")):
        return None
    lines = [
        {split: (gain["value"], gain["interval"]) for split in SPLITS if (gain := dig(arm, split, "gain"))}
        for arm in arms.values()
    ]
    title = f"{metric_title(task)}: gain over one member"
    figure, axes = _forest([arm["title"] for arm in arms.values()], lines, title)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    return figure


def _forest(names: list[str], lines: list[RequestQueue], title: str) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, 1, 0.9 + (0.32 if max(map(len, names)) <= 40 else 0.48) * len(names))
    splits = [split for split in SPLITS if any(split in line for line in lines)]
    for order, split in enumerate(splits):
        shift = 0.32 * (order - (len(splits) - 1) / 2)
        drawn = [(place + shift, *line[split]) for place, line in enumerate(lines) if split in line]
        places, values, intervals = zip(*drawn, strict=True)
        axes.hlines(places, *percent(intervals).T, color=SPLITS[split]["color"], linewidth=1.4)
        axes.plot(percent(values), places, linestyle="none", markersize=5, **SPLITS[split])
    axes.set_yticks(
        range(len(names)), [fill(label(name, 64).replace("+", " +"), 24).replace(" +", "+") for name in names]
    )
    axes.set(xlabel=title, ylim=(len(names) - 0.5, -0.5))
    axes.grid(False, axis="y")
    legend(figure, axes)
    return figure, axes

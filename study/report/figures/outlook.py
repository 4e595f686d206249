"""The dev score against the number of labelled posts, and against the clock."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from study.analysis.results import Estimated, TaskResults
from study.report.figures.style import BLUE, GREY, LOOKS, label, legend, metric_title, panels, percent
from study.report.sections.tables import step_name
from study.spec.duration import seconds_in

MARKERS = "osD^vP<>Xph"


def learning(task: TaskResults) -> Figure | None:
    if not (curves := task["learning"]):
        return None
    figure, [axes] = panels(1, 1, 3.1)
    for (family, curve), (color, marker) in zip(curves.items(), cycle(LOOKS)):
        scores, low, high = _percent(curve["dev"])
        axes.fill_between(curve["rows"], low, high, color=color, alpha=0.12, lw=0)
        axes.plot(curve["rows"], scores, color=color, marker=marker, label=label(family))
    ticks = max(list(curve["rows"]) for curve in curves.values())
    axes.set(xscale="log", xlabel="Labelled posts, about", ylabel=f"{metric_title(task)} on dev")
    axes.set_xticks(ticks, [f"{rows:,}" for rows in ticks])
    axes.minorticks_off()
    legend(figure, axes)
    return figure


def clock(task: TaskResults) -> Figure | None:
    if not (spent := task["clock"]) or len(steps := spent["steps"]) < 2:
        return None
    limit, names = seconds_in(spent["limit"]), list(dict.fromkeys(map(step_name, steps)))
    unit, length = ("Minutes", 60) if steps[-1]["seconds"] >= 120 else ("Seconds", 1)
    figure, [axes] = panels(1, 1, 2.9 + 0.1 * len(names))
    times = np.array([step["seconds"] for step in steps]) / length
    scores, low, high = _percent([step["dev"] for step in steps if step["dev"]])
    axes.vlines(times, low, high, color=BLUE, alpha=0.2, linewidth=6)
    axes.step(times, scores, where="post", color=BLUE)
    for name, marker in zip(names, cycle(MARKERS)):
        own = [at for at, step in enumerate(steps) if step_name(step) == name]
        axes.plot(times[own], scores[own], marker, color="#222222", markersize=5, label=label(name))
    if limit <= 4 * steps[-1]["seconds"]:  # or it would squeeze the steps into a corner
        axes.axvline(limit / length, color=GREY, linestyle=":", label="The limit")
    axes.set(xlabel=f"{unit} since the start", ylabel=f"{metric_title(task)} on dev", xlim=(0, None))
    legend(figure, axes)
    return figure


def _percent(scores: Sequence[Estimated]) -> Any:
    """Return the values, and their intervals' low and high ends, in percent."""
    return percent([[each["value"], *each["interval"]] for each in scores]).T

"""The chosen system's confusions, its reliability, and its trade between precision and recall."""

from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import TaskResults
from study.core.points import Points
from study.report.cells import Json
from study.report.figures.style import GREY, SPLITS, WIDTH, label, legend, panels, percent, sized

GAP = 0.55  # inches between two panels, for their titles
MOST_CLASSES = 20
MOST_ANNOTATED = 10
MOST_COUNTED = 5  # beyond this many classes, a cell has room for its share but not its count


def confusion(task: TaskResults) -> Figure | None:
    if not (diagnoses := task["diagnosis"]) or task["several_labels"]:
        return None
    sizes = np.sum([np.sum(diagnosis["confusion"], 1) for diagnosis in diagnoses.values()], 0)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    figure, grid = _squares([label(task["labels"][at], 14) for at in shown], len(diagnoses))
    places = np.arange(len(shown))
    for (split, diagnosis), axes in zip(diagnoses.items(), grid, strict=True):
        counts = np.array(diagnosis["confusion"])[shown]
        shares = percent(counts / np.maximum(counts.sum(1, keepdims=True), 1))[:, shown]
        mesh = axes.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=100, ec="white", lw=0.5)
        which = f", the {len(shown)} commonest" if len(shown) < len(sizes) else ""
        axes.set_title(split.title() + which)
        for (row, column), share in np.ndenumerate(shares) if len(shown) <= MOST_ANNOTATED else ():
            count = f"%\n({counts[row, shown[column]]:,})" if len(shown) <= MOST_COUNTED else ""
            ink = "white" if share > 60 else "#222222"
            axes.text(column, row, f"{share:.0f}{count}", color=ink, ha="center", va="center")
    if len(shown) > MOST_ANNOTATED:
        figure.colorbar(mesh, grid[-1].inset_axes((1.04, 0, 0.04, 1)), boundaries=range(0, 101, 5))
    return figure


def _squares(names: list[str], count: int) -> tuple[Figure, list[Axes]]:
    """Lay out square panels with the classes along both sides. Sizes are in inches.

    The layout is by hand because matplotlib overrates the width of every script that its font lacks.
    """
    longest = max(map(_width, names))
    colour_bar = 0.5 if len(names) > MOST_ANNOTATED else 0
    side = min(1.6 + 0.25 * len(names), WIDTH - longest - 0.6 - colour_bar)
    slanted = longest > side / len(names)
    left, below = longest + 0.25, 0.3 + (0.72 * longest if slanted else 0)
    figure = sized(height := count * (side + below + GAP))
    start = (WIDTH + left - side) / 2 - colour_bar / 2
    grid = []
    for place in reversed(range(count)):
        corner = (start / WIDTH, place / count + (below + 0.25) / height)
        grid.append(axes := figure.add_axes((*corner, side / WIDTH, side / height), frameon=False))
        angle, aligned = (45, "right") if slanted else (0, "center")
        axes.set_xticks(range(len(names)), names, rotation=angle, rotation_mode="anchor", ha=aligned)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Predicted class", ylabel="True class", ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_label_coords(0.5, -below / side)
        axes.yaxis.set_label_coords(-left / side, 0.5)
        axes.tick_params(length=0)
        axes.grid(False)
    return figure, grid


def _width(name: str) -> float:
    """Estimate a name's width in inches. Capitals and East Asian letters are the wide ones."""
    return sum(
        0.125 if east_asian_width(char) in "WF" else 0.09 if char.isupper() else 0.068 for char in name
    )


def reliability(task: TaskResults) -> Figure | None:
    if not task["diagnosis"]:
        return None
    figure, (curve, counts) = panels(1, 2, 3.3)
    curve.plot([0, 100], [0, 100], color=GREY, linewidth=0.8, linestyle="--", label="Perfectly calibrated")
    for split, diagnosis in task["diagnosis"].items():
        bins, error = diagnosis["reliability"]["bins"], Points(diagnosis["reliability"]["error"])
        confidence, accuracy = (percent([part[key] for part in bins]) for key in ("confidence", "accuracy"))
        look: Json = SPLITS[split] | {"label": f"{split.title()}: {error} points off on average"}
        curve.plot(confidence, accuracy, clip_on=False, **look)
        counts.plot(confidence, [part["rows"] for part in bins], clip_on=False, **look)
    limits = {"xlabel": "Confidence (%)", "xlim": (100 // len(task["labels"]) // 10 * 10, 100)}
    curve.set(title="Reliability", ylabel="Right (%)", ylim=(0, 100), **limits)
    counts.set(title="Posts behind each point", ylabel="Posts", ylim=(0, None), **limits)
    legend(figure, curve)
    return figure


def trade_off(task: TaskResults) -> Figure | None:
    if not (point := task["operating_point"]) or not (curve := point["curve"]):
        return None
    figure, [axes] = panels(1, 1, 3.4)
    axes.plot(
        percent(curve["recall"]), percent(curve["precision"]), color=SPLITS["dev"]["color"], clip_on=False
    )
    for target, line in ((point["precision"], axes.axhline), (point["recall"], axes.axvline)):
        if target:
            line(percent(target), color=GREY, linewidth=0.8, ls="--", label="The target")
    for split, look in SPLITS.items():
        if (outcome := point[split]) and outcome["precision"]["rows"]:
            place = percent([outcome["recall"]["value"], outcome["precision"]["value"]])
            marks: Json = look | {"label": f"As served, on {split}"}
            axes.plot(*place, ls="", markersize=8, clip_on=False, **marks)
    limits = {"xlim": (0, 100), "ylim": (0, 100), "xlabel": "Recall (%)", "ylabel": "Precision (%)"}
    axes.set(title=f"Finding {label(str(point['label']))}", **limits)
    legend(figure, axes)
    return figure

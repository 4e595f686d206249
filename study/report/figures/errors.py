"""The chosen system's confusions and reliability."""

import numpy as np
from matplotlib.figure import Figure

from study.report.cells import Json, Points
from study.report.figures.style import GREY, SPLITS, label, legend, panels, percent

MOST_CLASSES = 20
MOST_ANNOTATED = 10
MOST_COUNTED = 5  # beyond this many classes, a cell has room for its share but not its count


def confusion(task: Json) -> Figure | None:
    if not (diagnoses := task["diagnosis"]):
        return None
    sizes = np.sum([np.sum(diagnosis["confusion"], 1) for diagnosis in diagnoses.values()], 0)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    names = [label(task["labels"][at], 18) for at in shown]
    slanted = sum(map(len, names)) > 30
    figure, grid = panels(1, len(diagnoses), 2.9 + 0.7 * slanted + 0.9 * (len(shown) > MOST_COUNTED))
    for (split, diagnosis), axes in zip(diagnoses.items(), grid, strict=True):
        counts = np.array(diagnosis["confusion"])
        shares = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[np.ix_(shown, shown)]
        places = np.arange(len(shown))
        mesh = axes.pcolormesh(
            places, places, percent(shares), cmap="Blues", vmin=0, vmax=100, ec="white", lw=0.5
        )
        for (row, column), share in np.ndenumerate(shares) if len(shown) <= MOST_ANNOTATED else ():
            count = f"%\n({counts[shown[row], shown[column]]:,})" * (len(shown) <= MOST_COUNTED)
            ink = "white" if share > 0.6 else "#222222"
            axes.text(
                column, row, f"{100 * share:.0f}{count}", color=ink, ha="center", va="center", in_layout=False
            )
        axes.set_xticks(
            places, names, **({"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {})
        )
        axes.set_yticks(places, names)
        part = f", the {len(shown)} commonest classes" * (len(shown) < len(sizes))
        axes.set(title=split.title() + part, xlabel="Predicted class", ylabel="True class", aspect="equal")
        axes.invert_yaxis()
        axes.grid(False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    if len(shown) > MOST_ANNOTATED:
        figure.colorbar(
            mesh, ax=grid, label="Share of the true class (%)", boundaries=range(0, 101, 5), shrink=0.7
        )
    return figure


def reliability(task: Json) -> Figure | None:
    if not task["diagnosis"]:
        return None
    figure, (curve, counts) = panels(1, 2, 3.1, sharex=True)
    curve.plot([0, 100], [0, 100], color=GREY, linewidth=0.8, linestyle="--", label="Perfectly calibrated")
    for split, diagnosis in task["diagnosis"].items():
        bins, error = diagnosis["reliability"]["bins"], Points(diagnosis["reliability"]["error"])
        confidence, accuracy = (percent([part[key] for part in bins]) for key in ("confidence", "accuracy"))
        look = SPLITS[split] | {"label": f"{split.title()}: {error} points off on average"}
        curve.plot(confidence, accuracy, clip_on=False, **look)
        counts.plot(confidence, [part["rows"] for part in bins], clip_on=False, **look)
    limits = {"xlabel": "Confidence (%)", "xlim": (100 // len(task["labels"]) // 10 * 10, 100)}
    curve.set(title="Reliability", ylabel="Right (%)", ylim=(0, 100), **limits)
    counts.set(title="Posts behind each point", ylabel="Posts", ylim=(0, None), **limits)
    legend(figure, curve)
    return figure

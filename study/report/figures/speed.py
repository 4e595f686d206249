"""Score against measured speed."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from study.report.cells import Json
from study.report.figures.style import BLUE, GREY, RED, label, legend, metric_title, panels, percent

MARKERS = "os^vDP<>Xph"


def speed(task: Json) -> Figure | None:
    if not (speeds := task.get("speeds")):
        return None
    figure, [axes] = panels(1, 1, 3.8)
    for number, (name, entry) in enumerate(speeds["systems"].items()):
        is_picked = name == speeds["picked"]
        look: Json = {
            "marker": MARKERS[number % len(MARKERS)],
            "color": RED if is_picked else BLUE,
            "markersize": 7,
        }
        title = f"{label(name)}: {entry['ms']:.3g} ms{', exported' * is_picked}"
        axes.plot(entry["ms"], percent(entry["dev"]), linestyle="", label=title, **look)
    axes.axvline(speeds["max_latency"], color=GREY, linestyle=":", label="The limit")
    axes.set(xscale="log", xlabel="ms for one post", ylabel=f"{metric_title(task)} on dev")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    legend(figure, axes)
    return figure

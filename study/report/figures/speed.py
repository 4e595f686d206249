"""Score against measured speed."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from study.analysis.results import TaskResults
from study.report.figures.style import BLUE, GREY, RED, label, legend, metric_title, panels, percent

MARKERS = "os^vDP<>Xph"


def speed(task: TaskResults) -> Figure | None:
    if not (speeds := task.get("speeds")):
        return None
    figure, [axes] = panels(1, 1, 3.8)
    for number, (name, entry) in enumerate(speeds["systems"].items()):
        is_picked = name == speeds["picked"]
        ms = entry["slow_ms"]
        marker, color = MARKERS[number % len(MARKERS)], RED if is_picked else BLUE
        title = f"{label(name)}: {ms:.3g} ms{', exported' if is_picked else ''}"
        axes.plot(ms, percent(entry["dev"]), marker, color=color, markersize=7, label=title)
    axes.axvline(speeds["max_latency"], color=GREY, linestyle=":", label="The limit")
    axes.set(xscale="log", xlabel="95th-percentile latency (ms)", ylabel=f"{metric_title(task)} on dev")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    legend(figure, axes)
    return figure

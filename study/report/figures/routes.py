"""Error against the share of posts that is automatic."""

from matplotlib.figure import Figure

from study.analysis.results import TaskResults
from study.report.cells import Json
from study.report.figures.style import GREY, SPLITS, legend, panels, percent

FEWEST = 0.02  # of the posts. Further left, one post moves a curve by points


def routes(task: TaskResults) -> Figure | None:
    if not task["routes"]:
        return None
    figure, [axes] = panels(1, 1, 3.4)
    point = task["operating_point"]
    for split, curve in task["routes"]["curves"].items():
        shares, errors, look = percent(curve["automatic"]), percent(curve["error"]), SPLITS[split]
        shown = shares >= 100 * FEWEST
        style = "-" if split == "dev" else "--"
        axes.plot(shares[shown], errors[shown], style, color=look["color"], label=look["label"])
        if point and (outcome := point[split]) and (error := outcome.get("error")):
            marks: Json = look | {"label": f"As served, on {split}"}
            place = percent([outcome["automatic"]["value"], error["value"]])
            axes.plot(*place, ls="", markersize=8, clip_on=False, **marks)
    if point and (target := point["error"]):
        axes.axhline(percent(target), color=GREY, linewidth=0.8, ls=":", label="The target")
    titles = {"xlabel": "Posts decided automatically (%)", "ylabel": "Wrong among them (%)"}
    axes.set(title="Error against the automatic share", xlim=(0, 100), ylim=(0, None), **titles)
    legend(figure, axes)
    return figure

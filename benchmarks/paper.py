"""Rebuild the bagging paper's table and size curve from the packed members, with no training."""

import argparse
import math
import sys
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.markdown import markdown_table
from benchmarks.packs import unpacked
from pipelines.shipped import resolve
from study.analysis.stats.splits import SCORED, Json
from study.core.errors import UserError
from study.core.points import Points
from study.report.figures import style
from study.store.packs.finding import read_all

DOCS = Path(__file__).parents[1] / "docs"
FAMILY, BASELINE, VOTE = "bert", "linear", "all/family"
STUDIES = ("trac2", "trac2-as-written")  # without Adam's bias correction, and with it
TITLE = "The test score of random bags, by their size"
SIZES = (1, 2, 3, 5, 10, 15, 20, 25)
COLUMNS = 3  # of the figure


def analysed(folder: Path) -> dict[str, tuple[str, Json]]:
    """For each task that has a folder of members: the study whose settings they have, and its results."""
    found: dict[str, tuple[str, Json]] = {}
    for name in filter(lambda name: (folder / name).is_dir(), resolve(STUDIES[0]).spec.tasks):
        files = read_all([folder / name])
        is_corrected = files[0].header.settings.get("bias_correction", False)
        study = STUDIES[is_corrected]
        found |= {task: (study, each) for task, each in unpacked(resolve(study).spec, files).items()}
    if not (bags := {name: each for name, each in found.items() if FAMILY in each[1]["curves"]}):
        raise UserError(f"{folder} has no task's folder with two members. Name one that `study pack` wrote.")
    return bags


def score_table(tasks: dict[str, Json]) -> str:
    """Tabulate the test scores, each with its interval over posts, and below it the one over threads."""
    rows = [["Task", "Members", "The paper", "Best published", "Mean member", "Bag", "tf-idf", "Vote"]]
    for name, task in tasks.items():
        family, published = task["families"][FAMILY], [100 * each["score"] for each in task["published"]]
        systems = map(task["systems"].get, (f"{FAMILY}/single", f"{FAMILY}/soft", BASELINE, VOTE))
        by_post, by_thread = zip(*(_cells(each, task["metric"]) for each in systems), strict=True)
        members = f"{len(family['members'])} of {family['settings']['members']}"
        rows.append([name, members, f"{published[0]:.2f}", f"{max(published):.2f}", *by_post])
        rows.append(["by thread", "", "", "", *by_thread])
    return markdown_table(rows)


def _cells(system: Json | None, metric: str) -> tuple[str, str]:
    if not system:
        return "Not run", ""
    test = system["test"]
    by_thread = " to ".join(str(Points(end)) for end in test["group_interval"] or ())
    return str(Points(test[metric], test["interval"])), by_thread or "Too few threads"


def size_table(tasks: dict[str, Json]) -> str:
    """Tabulate the mean score of random bags of each size, and the whole bag's gain over one member."""
    curves = {name: task["curves"][FAMILY] for name, task in tasks.items()}
    wanted = {*SIZES, *(curve["sizes"][-1] for curve in curves.values())}
    sizes = sorted(wanted & {size for curve in curves.values() for size in curve["sizes"]})
    rows = [["Members in the bag", *map(str, sizes), "Gain from bagging"]]
    for name, curve in curves.items():
        for split in SCORED:
            means = dict(zip(curve["sizes"], curve[split]["mean"], strict=True))
            cells = [str(Points(means[size])) if size in means else "-" for size in sizes]
            gain = Points(curve[split]["gain"]["value"], curve[split]["gain"]["interval"], signed=True)
            rows.append([f"{name}, {split}", *cells, str(gain)])
    return markdown_table(rows)


def size_figure(tasks: dict[str, Json]) -> Figure:
    columns = min(len(tasks), COLUMNS)
    rows = math.ceil(len(tasks) / columns)
    figure = Figure((max(3 * columns, style.WIDTH), 0.7 + 2.5 * rows), layout="constrained")
    for place, (name, task) in enumerate(tasks.items(), 1):
        _draw_size(figure.add_subplot(rows, columns, place), name, task)
    style.legend(figure, *figure.axes)
    return figure


def _draw_size(axes: Axes, name: str, task: Json) -> None:
    curve = task["curves"][FAMILY]
    low, mean, high = (style.percent(curve["test"][key]) for key in ("low", "mean", "high"))
    axes.plot(curve["sizes"], mean, color=style.BLUE, marker="o", label="Mean of random bags")
    band = f"{task['level']:.0%} of those bags (larger ones overlap, so it narrows)"
    axes.fill_between(curve["sizes"], low, high, color=style.BLUE, alpha=0.14, lw=0, label=band)
    for paper in task["published"][:1]:
        axes.axhline(100 * paper["score"], color=style.RED, ls="--", label="The paper's bag")
    for system, label, color, line in (
        (BASELINE, "tf-idf", style.GREY, ":"),
        (VOTE, "The vote", style.GREEN, "-"),
    ):
        if scores := task["systems"].get(system):
            axes.axhline(100 * scores["test"][task["metric"]], color=color, ls=line, label=label)
    axes.set(title=f"{name}: {curve['pool']} members", ylabel=f"{style.metric_title(task)} on test")
    style.count_along(axes, "Members in the bag")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=Path, default=DOCS / "results/members", help="their folder")
    parser.add_argument("--figure", type=Path, default=DOCS / "images/paper-size.svg", help="where to draw")
    options = parser.parse_args(arguments)
    try:
        found = analysed(options.members)
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    tasks = {name: task for name, (_, task) in found.items()}
    print(f"Weighted F1 on test, with 95% intervals in brackets:\n\n{score_table(tasks)}\n")
    print(
        " ".join(
            f"The members of {name} have the settings of `{study}`." for name, (study, _) in found.items()
        )
    )
    print(f"\nThe mean score of random bags of each size:\n\n{size_table(tasks)}")
    options.figure.write_text(style.to_svg(lambda: size_figure(tasks), "paper", TITLE) or "", "utf-8")
    print(f"\nThe size curves are in {options.figure}.")


if __name__ == "__main__":
    main()

"""Rebuild the bagging paper's table and size curve from the packed members, with no training."""

import argparse
import sys
from itertools import product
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
FAMILY = "bert"
STUDIES = ("trac2", "trac2-as-written")  # without Adam's bias correction, and with it
TITLE = "The test score of random bags, by their size"
SIZES = (1, 2, 3, 5, 10, 15, 20, 25)


def analysed(folder: Path) -> dict[str, tuple[str, Json]]:
    """For each task that has a folder of members: the study whose settings they have, and its results."""
    found: dict[str, tuple[str, Json]] = {}
    for name in filter(lambda name: (folder / name).is_dir(), resolve(STUDIES[0]).spec.tasks):
        files = read_all([folder / name])
        is_corrected = files[0].header.settings.get("bias_correction", False)
        study = STUDIES[is_corrected]
        found |= {task: (study, each) for task, each in unpacked(resolve(study).spec, files).items()}
    if not found:
        raise UserError(f"{folder} has no task's folder. Name one that `study pack` wrote.")
    return {name: each for name, each in found.items() if each[1]["families"][FAMILY]["members"]}


def score_table(tasks: dict[str, Json]) -> str:
    rows = [["Task", "Members", "The paper", "Our bag", "Worst, mean and best member", "Gain from bagging"]]
    for (name, task), split in product(tasks.items(), SCORED):
        systems, curve = task["systems"], task["curves"].get(FAMILY)
        bag, single = (systems[f"{FAMILY}/{kind}" if curve else FAMILY][split] for kind in ("soft", "single"))
        family, gain = task["families"][FAMILY], curve and curve[split]["gain"]
        rows.append(
            [
                f"{name}, {split}",
                f"{len(family['members'])} of {family['settings']['members']}",
                f"{100 * task['published'][0]['score']:.2f}" if split == "test" else "-",
                str(Points(bag[task["metric"]], bag["interval"])),
                _ranged(single[task["metric"]], single["spread"]),
                str(Points(gain["value"], gain["interval"], signed=True)) if gain else "-",
            ]
        )
    return markdown_table(rows)


def size_table(tasks: dict[str, Json]) -> str:
    """The mean score of random bags of each size."""
    curves = {name: task["curves"][FAMILY] for name, task in tasks.items()}
    wanted = {*SIZES, *(curve["sizes"][-1] for curve in curves.values())}
    sizes = sorted(wanted & {size for curve in curves.values() for size in curve["sizes"]})
    rows = [["Members in the bag", *map(str, sizes)]]
    for name, curve in curves.items():
        for split in SCORED:
            means = dict(zip(curve["sizes"], curve[split]["mean"], strict=True))
            rows.append([f"{name}, {split}", *(str(Points(means[n])) if n in means else "-" for n in sizes)])
    return markdown_table(rows)


def size_figure(tasks: dict[str, Json]) -> Figure:
    figure, grid = style.side_by_side(len(tasks), 3.4)
    for (name, task), axes in zip(tasks.items(), grid, strict=True):
        draw_size(axes, name, task)
    style.legend(figure, *grid)
    return figure


def draw_size(axes: Axes, name: str, task: Json) -> None:
    curve = task["curves"][FAMILY]
    low, mean, high = (style.percent(curve["test"][key]) for key in ("low", "mean", "high"))
    axes.plot(curve["sizes"], mean, color=style.BLUE, marker="o", label="Mean of random bags")
    band = f"{task['level']:.0%} of those bags (larger ones overlap, so it narrows)"
    axes.fill_between(curve["sizes"], low, high, color=style.BLUE, alpha=0.14, lw=0, label=band)
    for paper in task["published"][:1]:
        axes.axhline(100 * paper["score"], color=style.RED, ls="--", label="The paper's bag")
    axes.set(title=f"{name}: {curve['pool']} members", ylabel=f"{style.metric_title(task)} on test")
    style.count_along(axes, "Members in the bag")


def _ranged(mean: float, spread: Json | None) -> str:
    """The mean's own interval resamples only rows, and so hides how far the members differ."""
    scores = (spread["lowest"], mean, spread["highest"]) if spread else (mean,)
    return ", ".join(str(Points(score)) for score in scores)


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
    print(f"Weighted F1 in percent, with 95% intervals in brackets:\n\n{score_table(tasks)}\n")
    print(
        " ".join(
            f"The members of {name} have the settings of `{study}`." for name, (study, _) in found.items()
        )
    )
    if bags := {name: task for name, task in tasks.items() if FAMILY in task["curves"]}:
        print(f"\nThe mean score of random bags of each size:\n\n{size_table(bags)}")
        options.figure.write_text(style.to_svg(lambda: size_figure(bags), "paper", TITLE) or "", "utf-8")
        print(f"\nThe size curve is in {options.figure}.")


if __name__ == "__main__":
    main()

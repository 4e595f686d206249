"""Rebuild the bagging paper's table and size curve from the packed members, with no training."""

import argparse
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from benchmarks.markdown import markdown_table
from pipelines.shipped import resolve
from study.analysis.splits import SCORED, Json
from study.analysis.task import analyze_task
from study.core.errors import UserError
from study.core.points import Points
from study.report.figures import style
from study.spec import Spec
from study.store.evidence import gather
from study.store.folder import FolderStore
from study.store.packs.file import read_all
from study.store.packs.matching import match
from study.store.packs.reading import unpack_task

DOCS = Path(__file__).parents[1] / "docs"
FAMILY = "bert"
SIZES = (1, 2, 3, 5, 10, 15, 20, 25)


def analysed(spec: Spec, folder: Path) -> dict[str, Json]:
    """The results of each task that has members in the folder."""
    tasks: dict[str, Json] = {}
    with TemporaryDirectory() as scratch:
        store = FolderStore(spec.name, Path(scratch))
        for each in match(spec, read_all([folder]), None):
            unpack_task(store, each)
            tasks[each.plan.name] = dict(analyze_task(spec, each.plan.name, gather(store, each.plan)).results)
    return {name: task for name, task in tasks.items() if task["families"][FAMILY]["members"]}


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
        curve = task["curves"][FAMILY]
        low, mean, high = (style.percent(curve["test"][key]) for key in ("low", "mean", "high"))
        axes.plot(curve["sizes"], mean, color=style.BLUE, marker="o", label="Mean of random bags")
        band = f"{task['level']:.0%} of those bags (larger ones overlap, so it narrows)"
        axes.fill_between(curve["sizes"], low, high, color=style.BLUE, alpha=0.14, lw=0, label=band)
        axes.axhline(100 * task["published"][0]["score"], color=style.RED, ls="--", label="The paper's bag")
        axes.set(title=f"{name}: {curve['pool']} members", ylabel=f"{style.metric_title(task)} on test")
        style.count_along(axes, "Members in the bag")
    style.legend(figure, *grid)
    return figure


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
        tasks = analysed(resolve("trac2").spec, options.members)
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print(f"Weighted F1 in percent, with 95% intervals in brackets:\n\n{score_table(tasks)}")
    if bags := {name: task for name, task in tasks.items() if FAMILY in task["curves"]}:
        print(f"\nThe mean score of random bags of each size:\n\n{size_table(bags)}")
        options.figure.write_text(style.to_svg(lambda: size_figure(bags), "paper") or "", "utf-8")
        print(f"\nThe size curve is in {options.figure}.")


if __name__ == "__main__":
    main()

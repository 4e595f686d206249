"""Rebuild the table and size curves of the search on TRAC-2's six tasks from its packs, with no training."""

import argparse
import sys
from pathlib import Path
from statistics import fmean

from benchmarks.markdown import markdown_table
from benchmarks.packs import unpacked
from benchmarks.paper import BASELINE, DOCS, FAMILY, TITLE, size_figure
from benchmarks.search import shown
from pipelines.shipped import resolve
from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.core.points import Points
from study.data.names import pluralize
from study.report.figures import style
from study.spec import Spec
from study.store.packs.finding import read_all
from study.store.packs.searches import PackedSearch


def is_finished(task: Json) -> bool:
    return not task["missing"] and FAMILY in task["curves"]


def table(spec: Spec, tasks: dict[str, Json]) -> str:
    """Settings are length, hold-out and patience. Fresh seeds are scored on dev, and the systems on test."""
    header = ["Task", "The paper's settings", "The best trial's", "On fresh seeds", "One member", "The bag"]
    rows = [[*header, "tf-idf", "The paper"]]
    for name, task in tasks.items():
        search, systems, metric = task["searches"][FAMILY], task["systems"], task["metric"]
        best = next(trial for trial in search["trials"] if trial["number"] == search["best"])
        single, *others = (systems[each]["test"] for each in (f"{FAMILY}/single", f"{FAMILY}/soft", BASELINE))
        rows.append(
            [
                *(name, shown(spec.tasks[name].families[FAMILY].recipe()), shown(best["settings"])),
                *(_on_fresh_seeds(search), str(Points(single[metric]))),
                *(str(Points(each[metric], each["interval"])) for each in others),
                next((f"{100 * paper['score']:.2f}" for paper in task["published"]), "-"),
            ]
        )
    return markdown_table(rows)


def worth(tasks: dict[str, Json], searches: list[PackedSearch]) -> str:
    """What searching gained and what it cost, beside the same for bagging."""
    outcomes = [task["searches"][FAMILY] for task in tasks.values()]
    leads = [lead for lead in map(_lead, outcomes) if lead is not None]
    bagging = fmean(task["curves"][FAMILY]["dev"]["gain"]["value"] for task in tasks.values())
    tried = [
        each for file in searches if file.header.task in tasks for each in file.contents.members.values()
    ]
    bagged = [each for task in tasks.values() for each in task["families"][FAMILY]["members"]]
    changed = sum(not each["kept_spec"] for each in outcomes)
    searched, trained = (
        sum(each.steps.get("steps", 0) for each in tried),
        sum(each["steps"] or 0 for each in bagged),
    )
    sentences = [f"The search changed the settings of {changed} of {pluralize(len(tasks), 'task')}."]
    if leads:
        sentences.append(
            f"On the {len(leads)} whose best trial had other settings, those scored a mean of "
            f"{Points(fmean(leads), signed=True)} points against the paper's on fresh seeds, on dev."
        )
    sentences += [
        f"The searches trained {len(tried)} members for {searched:,} steps.",
        f"The bags trained {len(bagged)} members for {trained:,} steps, and gained a mean of "
        f"{Points(bagging, signed=True)} points on dev over one member.",
    ]
    return " ".join(sentences)


def _lead(search: Json) -> float | None:
    best, start = (search["confirmation_means"].get(side) for side in ("best", "spec"))
    return None if best is None or start is None else float(best - start)


def _on_fresh_seeds(search: Json) -> str:
    if not search["confirmation"]:
        return "Not needed"
    lead = "" if (gap := _lead(search)) is None else f", {Points(gap, signed=True)}"
    return f"{'Lost' if search['kept_spec'] else 'Won'}{lead}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", default="trac2-small", help="a shipped study or a YAML file")
    parser.add_argument("--packs", type=Path, default=DOCS / "results/trac2-small", help="their folder")
    parser.add_argument("--figure", type=Path, default=DOCS / "images/six-tasks.svg", help="where to draw")
    options = parser.parse_args(arguments)
    try:
        spec, files = resolve(options.spec).spec, read_all([options.packs])
        tasks = {name: task for name, task in unpacked(spec, files).items() if is_finished(task)}
        if not tasks:
            raise UserError(f"{options.packs} has no task whose search and bags have finished.")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print("Settings are length, hold-out and patience, which is one higher than the paper's text counts it.")
    print("Fresh seeds give the best trial's lead on dev.")
    print(f"The other scores are on test, with 95% intervals in brackets:\n\n{table(spec, tasks)}\n")
    print(worth(tasks, [file for file in files if isinstance(file, PackedSearch)]))
    if unfinished := [name for name in spec.tasks if name not in tasks]:
        print(f"These tasks have not finished, and are left out: {', '.join(unfinished)}.")
    options.figure.write_text(style.to_svg(lambda: size_figure(tasks), "six-tasks", TITLE) or "", "utf-8")
    print(f"\nThe size curves are in {options.figure}.")


if __name__ == "__main__":
    main()

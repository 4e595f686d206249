"""The `compare` command."""

import json
from pathlib import Path

from pipelines.scoreboard import print_table
from study.analysis.comparison import compare_systems
from study.analysis.task import analyze_task
from study.core.files import write_texts
from study.core.terminal import out
from study.plan.setup import Setup
from study.report.page import table_files
from study.report.sections.comparisons import comparison_notes, comparison_table
from study.store.evidence import gather
from study.store.tasks import as_planned
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore


def compare(setup: Setup, systems: list[str], as_json: bool = False, folder: Path | None = None) -> None:
    """Compare each pair of the systems, from stored probabilities. Nothing is trained or recorded."""
    with explained_faults():
        store = MlflowStore.existing()
        plans = load_plans(store, as_planned(store, setup.spec))
        analyses = {plan.name: analyze_task(plan.spec, plan.name, gather(store, plan)) for plan in plans}
    found, tasks = compare_systems(analyses, systems), {name: each.results for name, each in analyses.items()}
    table, missing = (
        comparison_table(found, tasks),
        [gap for task in tasks.values() for gap in task["missing"]],
    )
    if folder:
        write_texts(table_files(table, "comparison"), folder)
    if as_json:
        print(json.dumps({"comparisons": found, "missing": missing}, ensure_ascii=False, indent=1))
        return
    print_table(table, intervals=True)
    out.print("\n".join([*comparison_notes(found, tasks), *(f"Warning: {gap}" for gap in missing)]))

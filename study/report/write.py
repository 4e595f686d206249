"""Write a study's results, report and predictions into a folder."""

import json
from pathlib import Path

from study.analysis.results import Results
from study.analysis.task import TaskAnalysis
from study.core.files import write_texts
from study.data.benchmarks.submission import submission
from study.data.tables.spreadsheet import to_csv
from study.data.task import TaskData
from study.report.page import render
from study.spec.model import Spec

FORMAT = 1


def write_report(
    spec: Spec, analyses: dict[str, TaskAnalysis], data: dict[str, TaskData], folder: Path
) -> Results:
    """Write the report and the predictions, and return the content of results.json."""
    results = results_of(spec, analyses)
    write_results(results, folder)
    for name, analysis in analyses.items():
        write_texts(_predictions(name, spec.tasks[name].dataset, analysis, data[name]), folder)
    return results


def results_of(spec: Spec, analyses: dict[str, TaskAnalysis]) -> Results:
    """Return the content of results.json, in the types that reading that file would give."""
    tasks = {name: analysis.results for name, analysis in analyses.items()}
    content = {"format": FORMAT, "name": spec.name, "description": spec.description, "tasks": tasks}
    results: Results = json.loads(json.dumps(content, allow_nan=False))
    return results


def write_results(results: Results, folder: Path) -> None:
    """Write results.json, with the page, figures and tables that show it."""
    write_texts(
        {"results.json": json.dumps(results, ensure_ascii=False, indent=1) + "\n"} | render(results), folder
    )


def _predictions(name: str, dataset: str | None, analysis: TaskAnalysis, data: TaskData) -> dict[str, str]:
    if analysis.chosen is None or "test" not in data.splits:
        return {}
    numbers, _ = analysis.chosen.decide(analysis.probabilities[analysis.chosen.name])
    ids, labels = list(data.splits["test"]["id"]), data.target.named(numbers, data.labels)
    files = {f"predictions/{name}.csv": to_csv([("id", "label"), *zip(ids, labels, strict=True)])}
    entry = submission(dataset, ids, labels)
    return files if entry is None else files | {f"submissions/{name}.csv": entry}

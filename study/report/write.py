"""Write a study's results, report and predictions into a folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from study.analysis.results import Promotion, Results
from study.analysis.task import TaskAnalysis
from study.core.files import write_texts
from study.data.benchmarks.submission import submission
from study.data.tables.spreadsheet import to_csv
from study.data.task import TaskData
from study.report.figures import pdfs_of
from study.report.page import Figures, draw, render
from study.report.upgrade import upgraded
from study.spec.model import Spec

FORMAT = 1
RESULTS = "results.json"


@dataclass(frozen=True)
class Report:
    """The content of results.json with its figures, which are slow to draw again."""

    results: Results
    figures: Figures

    def with_promotions(self, promotions: Mapping[str, Promotion]) -> "Report":
        tasks = dict(self.results["tasks"])
        for name, promotion in promotions.items():
            tasks[name] = {**tasks[name], "promotion": promotion}
        return replace(self, results={**self.results, "tasks": tasks})

    def texts(self) -> dict[str, str]:
        """Return results.json, the page, the SVG figures and the tables, by their paths."""
        content = json.dumps(self.results, ensure_ascii=False, indent=1) + "\n"
        return {RESULTS: content} | render(self.results, self.figures)


def write_report(
    spec: Spec, analyses: dict[str, TaskAnalysis], data: dict[str, TaskData], folder: Path
) -> Report:
    """Write the report and the predictions."""
    report = write_results(results_of(spec, analyses), folder)
    for name, analysis in analyses.items():
        write_texts(_predictions(name, spec.tasks[name].dataset, analysis, data[name]), folder)
    return report


def results_of(spec: Spec, analyses: dict[str, TaskAnalysis]) -> Results:
    """Return the content of results.json, in the types that reading that file would give."""
    tasks = {name: analysis.results for name, analysis in analyses.items()}
    content = {"format": FORMAT, "name": spec.name, "description": spec.description, "tasks": tasks}
    results: Results = json.loads(json.dumps(content, allow_nan=False))
    return results


def write_results(results: Results, folder: Path) -> Report:
    """Write results.json, with the page, figures and tables that show it."""
    write_texts((report := Report(results, draw(results))).texts(), folder)
    for name, task in upgraded(results)["tasks"].items():
        for figure, pdf in pdfs_of(task).items():
            (folder / f"figures/{name}-{figure}.pdf").write_bytes(pdf)
    return report


def _predictions(name: str, dataset: str | None, analysis: TaskAnalysis, data: TaskData) -> dict[str, str]:
    if analysis.chosen is None or "test" not in data.splits:
        return {}
    numbers, _ = analysis.chosen.decide(analysis.probabilities[analysis.chosen.name])
    ids, labels = list(data.splits["test"]["id"]), data.target.named(numbers, data.labels)
    files = {f"predictions/{name}.csv": to_csv([("id", "label"), *zip(ids, labels, strict=True)])}
    entry = submission(dataset, ids, labels)
    return files if entry is None else files | {f"submissions/{name}.csv": entry}

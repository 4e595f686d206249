"""Write a study's results, report and predictions into a folder."""

import json
from pathlib import Path

from study.analysis.task import TaskAnalysis
from study.data.benchmarks.submission import submission
from study.data.tables.spreadsheet import to_csv
from study.data.task import TaskData
from study.report.cells import Json
from study.report.page import render
from study.spec.model import Spec

FORMAT = 1


def write_report(
    spec: Spec, analyses: dict[str, TaskAnalysis], data: dict[str, TaskData], folder: Path
) -> Json:
    """Returns the content of results.json."""
    tasks = {name: analysis.results for name, analysis in analyses.items()}
    content = {"format": FORMAT, "name": spec.name, "description": spec.description, "tasks": tasks}
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1)
    results: Json = json.loads(text)
    files = {"results.json": text + "\n"} | render(results)
    for name, analysis in analyses.items():
        files |= _predictions(name, spec.tasks[name].dataset, analysis, data[name])
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        # A post may hold half a surrogate pair, which UTF-8 can't write.
        (folder / path).write_text(text, encoding="utf-8", errors="replace", newline="")
    return results


def _predictions(name: str, dataset: str | None, analysis: TaskAnalysis, data: TaskData) -> dict[str, str]:
    if analysis.chosen is None or "test" not in data.splits:
        return {}
    numbers, _ = analysis.chosen.decide(analysis.probabilities[analysis.chosen.name])
    ids, labels = list(data.splits["test"]["id"]), [data.labels[number] for number in numbers]
    files = {f"predictions/{name}.csv": to_csv([("id", "label"), *zip(ids, labels, strict=True)])}
    entry = submission(dataset, ids, labels)
    return files if entry is None else files | {f"submissions/{name}.csv": entry}

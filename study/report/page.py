"""The report's files, from the content of results.json alone."""

from study.analysis.results import Results
from study.core.metrics import METRIC_TITLES
from study.data.tables.spreadsheet import to_csv
from study.report.figures import figures_of
from study.report.frame import template
from study.report.latex import to_latex
from study.report.sections import (
    answer,
    findings,
    identity,
    operating,
    outlook,
    routes,
    served,
    verdicts,
    votes,
)
from study.report.sections.tables import marked, summary, tables_of
from study.report.upgrade import upgraded

WORDING = (answer, findings, identity, operating, outlook, routes, served, verdicts, votes)


def render(results: Results) -> dict[str, str]:
    """Return the page, the figures and the tables, by their paths."""
    results = upgraded(results)
    tasks = results["tasks"]
    figures = {name: figures_of(name, task) for name, task in tasks.items()}
    tables = {name: tables_of(task) for name, task in tasks.items()}
    overview = summary(tasks) if len(tasks) > 1 else None

    files = {f"figures/{task}-{name}.svg": svg for task in tasks for name, svg in figures[task].items()}
    named = {f"{task}-{name}": table for task in tasks for name, table in tables[task].items()}
    for name, table in (named | ({"summary": overview} if overview else {})).items():
        files |= {f"tables/{name}.csv": to_csv(table.plain()), f"tables/{name}.tex": to_latex(table)}
    wording = {module.__name__.rpartition(".")[2]: module for module in WORDING}
    parts = {"study": results, "summary": overview, "figures": figures, "tables": tables}
    page = template("page.html").render(parts | wording, marked=marked, metrics=METRIC_TITLES)
    return files | {"report.html": page}

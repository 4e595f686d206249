"""The report's files, from the content of results.json alone."""

from collections.abc import Mapping

from study.analysis.results import Results
from study.data.tables.spreadsheet import to_csv
from study.report.cells import Table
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
    rules,
    served,
    shipping,
    verdicts,
    votes,
)
from study.report.sections.names import marked
from study.report.sections.tables import summary, tables_of
from study.report.sections.tiles import tiles
from study.report.sections.warnings import warnings
from study.report.upgrade import upgraded

PAGE = "report.html"
WORDING = (answer, findings, identity, operating, outlook, routes, rules, served, shipping, verdicts, votes)

Figures = Mapping[str, Mapping[str, str]]  # each SVG, by task and name


def draw(results: Results) -> Figures:
    return {name: figures_of(name, task) for name, task in upgraded(results)["tasks"].items()}


def render(results: Results, figures: Figures | None = None) -> dict[str, str]:
    """Return the page, the figures and the tables, by their paths. Any `figures` are not drawn again."""
    figures, results = figures or draw(results), upgraded(results)
    tasks = results["tasks"]
    tables = {name: tables_of(task) for name, task in tasks.items()}
    overview = summary(tasks) if len(tasks) > 1 else None

    files = {f"figures/{task}-{name}.svg": svg for task in tasks for name, svg in figures[task].items()}
    named = {f"{task}-{name}": table for task in tasks for name, table in tables[task].items()}
    for name, table in (named | ({"summary": overview} if overview else {})).items():
        files |= table_files(table, name)
    wording = {module.__name__.rpartition(".")[2]: module for module in WORDING}
    parts = {"study": results, "summary": overview, "figures": figures, "tables": tables}
    page = template("page.html").render(parts | wording, marked=marked, tiles=tiles, warnings=warnings)
    return files | {PAGE: page}


def table_files(table: Table, name: str) -> dict[str, str]:
    return {f"tables/{name}.csv": to_csv(table.plain()), f"tables/{name}.tex": to_latex(table, name)}

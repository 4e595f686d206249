"""The report's files, from the content of results.json alone."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from study.analysis.results import Results
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.data.tables.spreadsheet import to_csv
from study.report import answer, findings, identity, operating, outlook, routes, served, verdicts, votes
from study.report.figures import figures_of
from study.report.latex import to_latex
from study.report.tables import marked, summary, tables_of


def render(results: Results) -> dict[str, str]:
    """The page, the figures and the tables, by their paths."""
    tasks = results["tasks"]
    figures = {name: figures_of(name, task) for name, task in tasks.items()}
    tables = {name: tables_of(task) | votes.tables(task) for name, task in tasks.items()}
    overview = summary(tasks) if len(tasks) > 1 else None

    files = {f"figures/{task}-{name}.svg": svg for task in tasks for name, svg in figures[task].items()}
    named = {f"{task}-{name}": table for task in tasks for name, table in tables[task].items()}
    for name, table in (named | ({"summary": overview} if overview else {})).items():
        files |= {f"tables/{name}.csv": to_csv(table.plain()), f"tables/{name}.tex": to_latex(table)}
    page = templates().get_template("page.html")
    return files | {
        "report.html": page.render(study=results, summary=overview, figures=figures, tables=tables)
    }


def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("study.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        answer=answer, findings=findings, operating=operating, served=served, verdicts=verdicts
    )
    environment.globals.update(identity=identity, outlook=outlook, routes=routes)
    environment.globals.update(marked=marked, votes=votes, Points=Points, metrics=METRIC_TITLES)
    environment.filters["with_code"] = with_code
    return environment


def with_code(message: str) -> Markup:
    """A message that is also printed at the terminal, where backticks mark a key or a command."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))

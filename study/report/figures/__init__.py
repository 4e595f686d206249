"""The report's figures, from results.json. Each function returns None where a task has nothing to draw."""

from functools import partial

from study.analysis.results import TaskResults
from study.report.figures.curves import ablation, size
from study.report.figures.errors import confusion, reliability, trade_off
from study.report.figures.intervals import gains, scores
from study.report.figures.routes import routes
from study.report.figures.search import search
from study.report.figures.speed import speed
from study.report.figures.style import to_svg

DRAWINGS = (scores, size, ablation, gains, confusion, reliability, trade_off, routes, search, speed)


def figures_of(name: str, task: TaskResults) -> dict[str, str]:
    drawn = {draw.__name__: to_svg(partial(draw, task), f"{name}-{draw.__name__}") for draw in DRAWINGS}
    return {figure: svg for figure, svg in drawn.items() if svg}

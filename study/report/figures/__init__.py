"""The report's figures, from results.json. Each function returns None where a task has nothing to draw."""

from functools import partial

from study.analysis.results import TaskResults
from study.report.figures.curves import ablation, size
from study.report.figures.errors import confusion, reliability, trade_off
from study.report.figures.intervals import gains, scores
from study.report.figures.outlook import clock, learning
from study.report.figures.routes import routes
from study.report.figures.search import search
from study.report.figures.speed import speed
from study.report.figures.style import to_pdf, to_svg

DRAWINGS = {  # with what a screen reader calls each
    scores: "Each system's score, with its interval",
    size: "The score and the steadiness of a bag, by its number of members",
    ablation: "Each arm's gain, by the size of its bag",
    gains: "Each arm's gain over one member, with its interval",
    confusion: "The share of each true class that went to each predicted class",
    reliability: "How often an answer is right, by its confidence",
    trade_off: "Precision against recall, with the operating point",
    routes: "The error among the posts that are decided automatically, by their share",
    search: "The dev score of each of the search's trials",
    speed: "Each system's dev score against its 95th-percentile latency",
    learning: "The dev score by the number of labelled posts",
    clock: "The dev score against the time spent",
}


def figures_of(name: str, task: TaskResults) -> dict[str, str]:
    drawn = {
        draw.__name__: to_svg(partial(draw, task), f"{name}-{draw.__name__}", f"{title}, for {name}")
        for draw, title in DRAWINGS.items()
    }
    return {figure: svg for figure, svg in drawn.items() if svg}


def pdfs_of(task: TaskResults) -> dict[str, bytes]:
    return {draw.__name__: pdf for draw in DRAWINGS if (pdf := to_pdf(partial(draw, task)))}

"""Tables of scores at the terminal, and the lines that close a run."""

from collections.abc import Sequence

from rich import box
from rich.console import JustifyMethod
from rich.table import Table

from study.analysis.results import Promotion, Results, Scores, ServedResults, SystemResults, TaskResults
from study.analysis.stats.splits import SCORED
from study.core.metrics import METRIC_TITLES, Metric
from study.core.points import Points
from study.core.terminal import out
from study.report import cells
from study.report.sections.closing import closing_lines, registered
from study.report.sections.served import differs, served
from study.report.sections.verdicts import student_verdict

LONGEST_WORD = 40  # that a narrow terminal leaves whole


def print_outcome(results: Results, page: str, models: Sequence[tuple[str, Promotion]] = ()) -> None:
    """Print each task's leaderboard and at most five lines. The last says where things are."""
    for number, (name, task) in enumerate(results["tasks"].items(), 1):
        _print_leaderboard(name, task)
        places = [registered(model) for owner, model in models if owner == name]
        places += [f"Report: {page}"] if number == len(results["tasks"]) else []
        out.print("\n".join(filter(None, [*closing_lines(task), " · ".join(places)])))


def _print_leaderboard(name: str, task: TaskResults) -> None:
    metric = task["metric"]
    title = f"{name}: {METRIC_TITLES[metric]}, in percent"
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("system", "members", "dev", "test"):
        table.add_column(heading, justify="left" if heading == "system" else "right", overflow="fold")
    chosen = task["chosen"]
    stressed = f"{chosen} (chosen)"
    rows: dict[str, SystemResults | ServedResults] = {
        stressed if system == chosen else system: scores for system, scores in task["systems"].items()
    }
    if chosen and differs(task, chosen):
        rows[stressed := f"{chosen} as served"] = served(task, chosen)
    for label, scores in rows.items():
        cells = [_cell(scores[split], metric) for split in SCORED]
        table.add_row(label, str(scores["members"]), *cells, style="bold" if label == stressed else None)
    out.print(table, soft_wrap=False)


def student(task: TaskResults) -> str:
    return f"Can the student replace its teacher? {student_verdict(task)}" if task["distillation"] else ""


def print_table(source: cells.Table, intervals: bool) -> None:
    table = Table(title=source.caption, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    rows = [[_shown(cell, intervals) for cell in row] for row in source.rows]
    for is_number, heading, *column in zip(source.numeric, source.header, *rows, strict=True):
        longest = max(map(len, " ".join([heading, *column]).split()), default=1)
        side: JustifyMethod = "right" if is_number else "left"
        table.add_column(heading, justify=side, overflow="fold", min_width=min(longest, LONGEST_WORD))
    for row in rows:
        table.add_row(*row)
    out.print(table, soft_wrap=False, crop=False)


def _shown(cell: cells.Cell, intervals: bool) -> str:
    if isinstance(cell, Points):
        return str(cell) if intervals else cell.figure
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def _cell(scores: Scores | None, metric: Metric) -> str:
    if not scores:
        return "-"
    low, high = scores["interval"]
    return f"{100 * scores[metric]:.2f} [{100 * low:.1f}, {100 * high:.1f}]"

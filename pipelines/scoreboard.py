"""Tables of scores at the terminal."""

from rich import box
from rich.console import JustifyMethod
from rich.table import Table

from study.analysis.results import Scores, ServedResults, SystemResults, TaskResults
from study.analysis.stats.splits import SCORED
from study.core.metrics import METRIC_TITLES, Metric
from study.core.points import Points
from study.core.terminal import out
from study.report import cells
from study.report.sections.answer import answer, gain
from study.report.sections.findings import changes
from study.report.sections.identity import mentions
from study.report.sections.operating import operating_point
from study.report.sections.routes import decides_alone, reviewed
from study.report.sections.served import differs, served
from study.report.sections.shipping import trimming
from study.report.sections.verdicts import student_verdict

LONGEST_WORD = 40  # that a narrow terminal leaves whole


def print_scores(name: str, task: TaskResults, metric: Metric) -> None:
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
    point, changed = task["operating_point"], task["changes"]
    routing = operating_point(point) if point else decides_alone(task)
    findings = [reviewed(task), routing, mentions(task), changes(changed) if changed else "", student(task)]
    for line in filter(None, [*answer(task), trimming(task), _combining(task), *findings, *task["missing"]]):
        out.print(line)


def _combining(task: TaskResults) -> str:
    """Say what combining gained, unless the headline has just made the same comparison, with tf-idf."""
    rivals = task["baselines"]
    is_said = rivals and task["chosen_on_dev"] != rivals["best_family"] == rivals["linear"]
    return "" if is_said else gain(task)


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

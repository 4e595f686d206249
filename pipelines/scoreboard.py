"""The closing table of scores at the terminal."""

from typing import Any

from rich import box
from rich.table import Table

from study.core.metrics import Metric
from study.core.terminal import out


def print_scores(name: str, task: dict[str, Any], metric: Metric) -> None:
    title = f"{name}: {metric.replace('_f1', ' F1')}, in percent"
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("system", "members", "dev", "test"):
        table.add_column(heading, justify="left" if heading == "system" else "right", overflow="fold")
    for system, scores in task["systems"].items():
        chosen = system == task["chosen"]
        cells = [_cell(scores.get(split), metric) for split in ("dev", "test")]
        table.add_row(
            system + " (chosen)" * chosen, str(scores["members"]), *cells, style="bold" if chosen else None
        )
    out.print(table, soft_wrap=False)
    for gap in task["missing"]:
        out.print(gap)


def _cell(scores: dict[str, Any] | None, metric: Metric) -> str:
    if not scores:
        return "-"
    low, high = scores["interval"]
    return f"{100 * scores[metric]:.2f} [{100 * low:.1f}, {100 * high:.1f}]"

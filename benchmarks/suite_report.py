"""The table and the figure of docs/results.md, from what `benchmarks.suite` has recorded."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.suite import RESULTS, TABLES, scored
from study.report.cells import Points
from study.report.figures import style

FIGURE = RESULTS.parents[1] / "images/time.svg"
TOOLS = {
    "ours": ("Ours", style.BLUE, "o"),
    "tfidf": ("tf-idf", style.GREY, "x"),
    "frozen": ("Frozen encoder", style.GREEN, "s"),
    "trainer": ("Trainer", style.ORANGE, "^"),
    "setfit": ("SetFit", style.PINK, "D"),
    "autogluon": ("AutoGluon", style.RED, "v"),
}


def table_of(runs: pd.DataFrame, limit: str) -> str:
    cells, leads = {}, {}
    for run in runs.itertuples():
        cells[run.tool, run.table] = f"{run.macro_f1} ({run.low} to {run.high}), {run.seconds} s"
    for table, tools in runs.groupby("table")["tool"]:
        scores = {tool: scored(table, tool, limit) for tool in tools}
        if (ours := scores.pop("ours", None)) and scores:
            lead = ours - max(scores.values(), key=lambda score: float(score.value))
            leads[table] = Points(float(lead.value), lead.interval(lowest=-1), signed=True)
    rows = [[limit, *TABLES], ["---"] * (len(TABLES) + 1)]
    rows += [
        [title, *(cells.get((tool, t), "Not run") for t in TABLES)] for tool, (title, *_) in TOOLS.items()
    ]
    rows.append(["Ours over the best peer", *(str(leads.get(table, "")) for table in TABLES)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def drawn(runs: pd.DataFrame) -> Figure:
    figure, panels = style.side_by_side(len(TABLES), 3.0, sharex=True)
    for table, axes in zip(TABLES, panels, strict=True):
        for tool, (title, color, marker) in TOOLS.items():
            own = runs[runs["table"].eq(table) & runs["tool"].eq(tool)].sort_values("seconds")
            errors = [own["macro_f1"] - own["low"], own["high"] - own["macro_f1"]]
            axes.errorbar(
                own["seconds"], own["macro_f1"], errors, color=color, marker=marker, lw=0.8, label=title
            )
        axes.set(title=table, xlabel="Seconds")
    panels[0].set(ylabel="Test macro F1", xlim=(0, None))
    style.legend(figure, panels[0])
    return figure


def main() -> None:
    runs = pd.read_csv(RESULTS)
    for limit, timed in runs.groupby("limit"):
        print(table_of(timed, limit), end="\n\n")
    FIGURE.write_text(style.to_svg(lambda: drawn(runs), "time") or "", "utf-8")


if __name__ == "__main__":
    main()

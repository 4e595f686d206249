"""The table and the figure of docs/results.md, from what `benchmarks.scores.suite` has recorded."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.markdown import markdown_table
from benchmarks.scores.suite import OURS, RESULTS, scored
from benchmarks.tables import TABLES
from study.core.points import Points
from study.report.figures import style
from study.spec.duration import seconds_in

FIGURE = RESULTS.parents[1] / "images/time.svg"
PEERS_TIME = "10m"
TOOLS = {
    "ours": ("Ours", style.BLUE, "o"),
    "ours-100MB": ("Ours within 100 MB", style.BLUE, "+"),
    "tfidf": ("tf-idf", style.GREY, "x"),
    "frozen": ("Frozen encoder", style.GREEN, "s"),
    "trainer": ("Trainer", style.ORANGE, "^"),
    "setfit": ("SetFit", style.PINK, "D"),
    "autogluon": ("AutoGluon", style.RED, "v"),
}


def table_of(runs: pd.DataFrame) -> str:
    """Ours at each of its limits is set against the best peer at `PEERS_TIME`."""
    ours = runs["tool"].isin(list(OURS))
    limits = sorted(set(runs["limit"][ours]), key=seconds_in, reverse=True)
    cells = {
        (run.tool, run.limit, run.table): f"{run.macro_f1} ({run.low} to {run.high}), {run.seconds} s"
        for run in runs.itertuples()
    }
    best = runs[~ours & runs["limit"].eq(PEERS_TIME)].sort_values("macro_f1").groupby("table")["tool"].last()

    def lead(table: str, limit: str) -> str:
        if ("ours", limit, table) not in cells or table not in best:
            return ""
        gap = scored(table, "ours", limit) - scored(table, best[table], PEERS_TIME)
        return str(Points(float(gap.value), gap.interval(lowest=-1), signed=True))

    rows = [["Test macro F1", *TABLES]]
    rows += [
        [f"{title}, {limit}", *(cells.get((tool, limit, table), "Not run") for table in TABLES)]
        for tool, (title, *_) in TOOLS.items()
        for limit in (limits if tool == "ours" else [PEERS_TIME])
    ]
    rows += [[f"Ours at {limit} over the best peer", *(lead(t, limit) for t in TABLES)] for limit in limits]
    return markdown_table(rows)


def drawn(runs: pd.DataFrame) -> Figure:
    figure, panels = style.side_by_side(len(TABLES), 3.0, sharex=True)
    for table, axes in zip(TABLES, panels, strict=True):
        for tool, (title, color, marker) in TOOLS.items():
            own = runs[runs["table"].eq(table) & runs["tool"].eq(tool)].sort_values("seconds")
            errors = [own["macro_f1"] - own["low"], own["high"] - own["macro_f1"]]
            axes.errorbar(
                own["seconds"], own["macro_f1"], errors, color=color, marker=marker, lw=0.8, label=title
            )
        axes.set(title=table, xlabel="Seconds", xscale="log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    panels[0].set(ylabel="Test macro F1")
    style.legend(figure, panels[0])
    return figure


def main() -> None:
    runs = pd.read_csv(RESULTS)
    print(table_of(runs))
    FIGURE.write_text(style.to_svg(lambda: drawn(runs), "time") or "", "utf-8")


if __name__ == "__main__":
    main()

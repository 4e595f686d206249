"""A search's trials against seed noise, and the settings that mattered."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.analysis.results import SearchResults, TaskResults
from study.report.figures import style
from study.report.figures.style import BLUE, GREY, count_along, label, legend, metric_title, panels, percent


def search(task: TaskResults) -> Figure | None:
    searches = {
        name: found for name, found in task["searches"].items() if any(t["scores"] for t in found["trials"])
    }
    if not searches:
        return None
    count = sum(1 + bool(outcome["importances"]) for outcome in searches.values())
    figure, grid = panels(count, 1, 0.9 + 2.2 * count)
    free = iter(grid)
    for family, outcome in searches.items():
        _trials(trials := next(free), outcome)
        trials.set(title=f"{label(family)}: trials", ylabel=f"{metric_title(task)} on dev")
        if outcome["importances"]:
            _importances(next(free), outcome["importances"])
    legend(figure, *grid)
    return figure


def _trials(axes: Axes, outcome: SearchResults) -> None:
    trials = [trial for trial in outcome["trials"] if trial["scores"]]
    numbers, scores = zip(
        *((trial["number"], score) for trial in trials for score in trial["scores"]), strict=True
    )
    axes.plot(numbers, percent(scores), "_", color=GREY, markersize=7, label="One seed")
    best = [trial for trial in trials if trial["number"] == outcome["best"]]
    others = [trial for trial in trials if trial not in best]
    for name, marker, color, drawn in (
        ("Mean of seeds", "o", BLUE, [trial for trial in others if not trial["pruned"]]),
        ("Pruned", "x", BLUE, [trial for trial in others if trial["pruned"]]),
        ("Best", "D", style.ORANGE, best),
    ):
        if drawn:
            places, means = [trial["number"] for trial in drawn], [trial["mean"] for trial in drawn]
            axes.plot(places, percent(means), marker, color=color, markersize=6, label=name)
    if outcome["noise_sd"] is not None and (first := trials[0]["mean"]) is not None:
        reach = 2 * 2**0.5 * outcome["noise_sd"]  # two standard deviations of a difference between trials
        band = percent([first - reach, first + reach])
        axes.axhspan(*band, color=BLUE, alpha=0.1, linewidth=0, label="Within seed noise of the first trial")
    count_along(axes, "Trial")


def _importances(axes: Axes, importances: Mapping[str, float]) -> None:
    ranked = sorted(importances, key=importances.__getitem__)
    axes.barh(ranked, percent([importances[name] for name in ranked]), height=0.55, color=BLUE)
    axes.set(title="What mattered", xlabel="Importance (%)", xlim=(0, 100))
    axes.set_ylim(min(len(ranked) - 4.5, -0.5), len(ranked) - 0.5)
    axes.grid(False, axis="y")

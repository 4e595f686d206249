"""Timing a study's systems as they would be exported, to find the best one within `export.max_latency`."""

from dataclasses import replace
from statistics import median
from time import perf_counter

from study.analysis.planned import bag_name
from study.analysis.results import Section, TaskResults, has_choice
from study.analysis.task import TaskAnalysis
from study.core.errors import UserError
from study.core.terminal import err
from study.export.bundles import bundle
from study.export.forms import Form
from study.plan.plan import Plan
from study.report.served import served_on
from study.serving.ensemble import Ensemble
from study.spec.model import STUDENT
from study.store.contract import Store

POSTS, FEWEST_POSTS = 30, 5
SECONDS = 2  # for a system, after which the fewest posts will do


def with_speeds(store: Store, plan: Plan, analysis: TaskAnalysis) -> TaskAnalysis:
    """They are measured once, with the analysis, so that the report and the export agree."""
    settings, results = plan.spec.export, analysis.results
    if not (settings and settings.max_latency and has_choice(results)):
        return analysis
    form = Form(settings.onnx, settings.int8)
    systems = {  # scored before any operating point, which not all may reach
        name: {
            "ms": _milliseconds(store, plan, analysis, name, form),
            "dev": served_on(results, name, "dev")["before_point"],
        }
        for name in dict.fromkeys([results["chosen"], *_rivals(analysis)])
    }
    picked = pick(systems, results["chosen"], settings.max_latency)
    speeds = {"max_latency": settings.max_latency, **form._asdict(), "systems": systems, "picked": picked}
    return replace(analysis, results={**results, "speeds": speeds})


def fast_enough(task: str, results: TaskResults) -> str | None:
    """The system to export, or None where speed has no say."""
    if not (speeds := results.get("speeds")):
        return None
    times, limit = {name: entry["ms"] for name, entry in speeds["systems"].items()}, speeds["max_latency"]
    if not (picked := speeds["picked"]):
        fastest = min(times, key=times.__getitem__)
        raise UserError(
            f"No system of {task} answers a post within {limit:g} ms here. The fastest is {fastest}, at "
            f"{times[fastest]:.3g} ms. Raise export.max_latency, or add a faster family."
        )
    err.print(f"{picked} is the best system within {limit:g} ms, at {times[picked]:.3g} ms a post.")
    return str(picked)


def pick(systems: Section, chosen: str, limit: float) -> str | None:
    """The study's own choice if it is fast enough, as that allows for dev's noise. Else the best on dev."""
    fast = [name for name, entry in systems.items() if entry["ms"] <= limit]
    return max(
        fast, key=lambda name: (name == chosen, systems[name]["dev"], -systems[name]["ms"]), default=None
    )


def _rivals(analysis: TaskAnalysis) -> list[str]:
    """Any sound pruned ensemble, family alone (which a soup is) or student."""
    results, systems = analysis.results, analysis.systems
    pruned = [name for name, system in systems.items() if system.kind == "greedy"]
    alone = [bag_name(name, len(family["members"])) for name, family in results["families"].items()]
    others = [name for name in [*pruned, *alone, STUDENT] if name in systems]
    return [name for name in others if not analysis.candidates[name].has_collapsed]


def _milliseconds(store: Store, plan: Plan, analysis: TaskAnalysis, name: str, form: Form) -> float:
    """The median over posts from all through dev, asked one at a time."""
    texts = plan.data.texts("dev")
    with bundle(store, plan, analysis.systems[name], analysis.pools[name]) as weights:
        ensemble = Ensemble(form.of(weights), plan.spec.launcher.device)
        ensemble.answers(["A first post, which pays for whatever loads late."])
        taken: list[float] = []
        for text in texts[:: max(len(texts) // POSTS, 1)][:POSTS]:
            started = perf_counter()
            ensemble.answers([text])
            taken.append(perf_counter() - started)
            if len(taken) >= FEWEST_POSTS and sum(taken) > SECONDS:
                break
    return 1000 * median(taken)

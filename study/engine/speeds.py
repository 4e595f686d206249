"""Timing a study's systems as they would be exported, to find the best one within `export.max_latency`."""

from statistics import median
from time import perf_counter

from study.analysis.planned import bag_name
from study.analysis.splits import Json
from study.analysis.task import TaskAnalysis
from study.core.errors import UserError
from study.core.terminal import err
from study.engine.bundles import bundle
from study.engine.engine import Engine
from study.engine.plan import Plan
from study.serving.ensemble import Ensemble
from study.serving.forms import Form
from study.spec.model import STUDENT

POSTS, FEWEST_POSTS = 30, 5
SECONDS = 2  # for a system, after which the fewest posts will do


def record_speeds(engine: Engine) -> None:
    """Add them to each task's results, if the spec has a limit."""
    if settings := engine.spec.export:
        for plan in engine.plans() if settings.max_latency else []:
            _speeds(engine, plan, Form(settings.onnx, settings.int8))


def fast_enough(engine: Engine, plan: Plan, form: Form) -> str | None:
    """The system to export, or None where speed has no say."""
    if not (speeds := _speeds(engine, plan, form)):
        return None
    times = {name: entry["ms"] for name, entry in speeds["systems"].items()}
    if not (picked := speeds["picked"]):
        fastest = min(times, key=times.__getitem__)
        raise UserError(
            f"No system of {plan.name} answers a post within {speeds['max_latency']:g} ms here. The "
            f"fastest is {fastest}, at {times[fastest]:.3g} ms. Raise export.max_latency, or add a faster "
            "family."
        )
    err.print(
        f"{picked} is the best system within {speeds['max_latency']:g} ms, at {times[picked]:.3g} ms a post."
    )
    return str(picked)


def _speeds(engine: Engine, plan: Plan, form: Form) -> Json | None:
    """They are measured once, so that the report and the export agree."""
    limit = engine.spec.export and engine.spec.export.max_latency
    if not limit or not (analysis := engine.analysis(plan)).chosen:
        return None
    results = analysis.results
    if "speeds" not in results:
        systems = {
            name: {"ms": _milliseconds(engine, plan, analysis, name, form), "dev": _dev_score(results, name)}
            for name in _rivals(analysis)
        }
        picked = pick(systems, results["chosen"], limit)
        results["speeds"] = {"max_latency": limit, **form._asdict(), "systems": systems, "picked": picked}
    return dict(results["speeds"])


def pick(systems: Json, chosen: str, limit: float) -> str | None:
    """The study's own choice if it is fast enough, as that allows for dev's noise. Else the best on dev."""
    fast = [name for name, entry in systems.items() if entry["ms"] <= limit]
    return max(
        fast, key=lambda name: (name == chosen, systems[name]["dev"], -systems[name]["ms"]), default=None
    )


def _rivals(analysis: TaskAnalysis) -> list[str]:
    """The choice, and any sound pruned ensemble, family alone (which a soup is) or student."""
    results, systems = analysis.results, analysis.systems
    pruned = [name for name, system in systems.items() if system.kind == "greedy"]
    alone = [bag_name(name, len(family["members"])) for name, family in results["families"].items()]
    others = [name for name in [*pruned, *alone, STUDENT] if name in systems]
    sound = [name for name in others if not results["systems"][name]["served"]["collapsed"]]
    return list(dict.fromkeys([results["chosen"], *sound]))


def _dev_score(results: Json, name: str) -> float:
    """Before any operating point, which not all may reach. A refit has its forerunner's."""
    own, forerunner = (results["systems"][each]["served"]["dev"] for each in (name, results["chosen_on_dev"]))
    return float((own or forerunner)["before_point"])


def _milliseconds(engine: Engine, plan: Plan, analysis: TaskAnalysis, name: str, form: Form) -> float:
    """The median over posts from all through dev, asked one at a time."""
    texts = plan.data.texts("dev")
    with bundle(engine.store, plan, analysis.systems[name], analysis.pools[name]) as weights:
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

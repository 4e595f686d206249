"""An analysis whose models have been built and measured, and the best of them within the export's limits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from study.analysis.evidence import Evidence
from study.analysis.results import ChosenResults, Exported, Section, TaskResults, has_choice
from study.analysis.selection.planned import bag_name
from study.analysis.selection.select import Selection
from study.analysis.task import TaskAnalysis, analyze_task
from study.core.errors import StudyError, UserError
from study.core.terminal import err
from study.export.building import Builder
from study.plan.plan import Plan
from study.report.served import served_on
from study.report.shipping import megabytes
from study.spec.model import STUDENT, Export


def analysis_for_export(
    builder: Builder, plan: Plan, evidence: Evidence, selection: Selection
) -> TaskAnalysis:
    """Without a limit to keep, a store that lacks the weights still gets its report."""
    settings = plan.spec.export
    if settings and settings.is_measured and selection.chosen:
        with suppress(*() if settings.max_size or settings.max_latency else (UserError, StudyError)):
            built = analyze_task(plan.spec, plan.name, evidence, _as_built(builder, plan, selection))
            return _with_shipping(builder, plan, built)
    return analyze_task(plan.spec, plan.name, evidence, selection)


def _as_built(builder: Builder, plan: Plan, selection: Selection) -> Selection:
    """So that the test scores are those of the models themselves. A refit is made after the choice."""
    assert selection.chosen and selection.grounds
    chosen, small, known = selection.chosen.plan.name, selection.grounds["small"], selection.candidates
    names = [plan.spec.exporting.system or (not plan.spec.refit and chosen), small and small["system"]]
    known = {
        name: builder.build(plan, each).candidate if name in names else each for name, each in known.items()
    }
    return replace(selection, candidates=known, chosen=known[chosen])


def _with_shipping(builder: Builder, plan: Plan, analysis: TaskAnalysis) -> TaskAnalysis:
    settings, results = plan.spec.exporting, analysis.results
    assert has_choice(results)

    def measured(*names: str | None) -> dict[str, Exported]:
        known = {name: analysis.candidates[name] for name in names if name in analysis.candidates}
        return {name: builder.build(plan, each).described(each) for name, each in known.items()}

    first, small = settings.system or results["chosen"], results["choice"]["small"]
    systems = measured(first, small and small["system"])
    if not settings.system and (settings.max_latency or not is_within(systems[first], settings)):
        systems |= measured(*_rivals(analysis, results))
    # Before any operating point, which not all may reach.
    scores = {name: served_on(results, name, "dev")["before_point"] for name in systems}
    picked = settings.system or pick(systems, scores, first, settings)
    shipped: TaskResults = {**results, "shipping": {"picked": picked, "systems": systems}}
    if settings.max_latency and not settings.system:
        shipped = {**shipped, "speeds": _speeds(systems, scores, picked, settings)}
    return replace(analysis, results=shipped)


def _speeds(
    systems: Mapping[str, Exported], scores: Mapping[str, float], picked: str | None, settings: Export
) -> Section:
    times = {name: {**(each["running"] or {}), "dev": scores[name]} for name, each in systems.items()}
    form = {"onnx": next(iter(systems.values()))["onnx"], "int8": next(iter(systems.values()))["int8"]}
    return {"max_latency": settings.max_latency, **form, "systems": times, "picked": picked}


def is_within(model: Exported, settings: Export) -> bool:
    is_slow = settings.max_latency and _slow_ms(model) > settings.max_latency
    return not is_slow and not (settings.max_size and model["bytes"] > settings.max_size)


def pick(
    systems: Mapping[str, Exported], scores: Mapping[str, float], chosen: str, settings: Export
) -> str | None:
    """The study's own choice if it is within the limits, as that allows for dev's noise. Else dev's best."""
    within = [name for name, model in systems.items() if is_within(model, settings)]
    return max(within, key=lambda name: (name == chosen, scores[name], -systems[name]["bytes"]), default=None)


def picked_system(task: str, results: TaskResults, settings: Export) -> str | None:
    """The one to export, or None where no limit has a say."""
    if not (shipping := results.get("shipping")):
        return None
    if picked := shipping["picked"]:
        if settings.max_latency:
            slow = _slow_ms(shipping["systems"][picked])
            err.print(f"{picked} is the best system within {settings.max_latency:g} ms, at {slow:.3g} ms.")
        return picked
    systems, limit = shipping["systems"], settings.max_size
    if not (fitting := [name for name, each in systems.items() if not limit or each["bytes"] <= limit]):
        smallest = min(systems, key=lambda name: systems[name]["bytes"])
        raise UserError(
            f"No system of {task} fits in {megabytes(limit or 0)}. The smallest is {smallest}, at "
            f"{megabytes(systems[smallest]['bytes'])}. Raise export.max_size, or add a smaller family."
        )
    fastest = min(fitting, key=lambda name: _slow_ms(systems[name]))
    raise UserError(
        f"No system of {task} answers a slow post within {settings.max_latency:g} ms here. The fastest is "
        f"{fastest}, at {_slow_ms(systems[fastest]):.3g} ms. "
        "Raise export.max_latency, or add a faster family."
    )


def _slow_ms(model: Exported) -> float:
    assert model["running"], "a model that has a limit is measured"
    return model["running"]["slow_ms"]


def _rivals(analysis: TaskAnalysis, results: ChosenResults) -> list[str]:
    """Any sound pruned ensemble, family alone (which a soup is) or student that may be small enough."""
    systems = analysis.systems
    pruned = [name for name, system in systems.items() if system.kind == "greedy"]
    alone = [bag_name(name, len(family["members"])) for name, family in results["families"].items()]
    others = [name for name in [*pruned, *alone, STUDENT] if name in systems]
    sound = [name for name in others if not analysis.candidates[name].has_collapsed]
    return [name for name in sound if name not in results["choice"]["too_large"]] or sound

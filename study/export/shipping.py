"""Building and measuring the models that a task might export, and picking the best within the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from study.analysis.evidence import Evidence
from study.analysis.results import Exported, Section, TaskResults, has_choice
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.planned import bag_name
from study.analysis.selection.select import Selection, with_refit_and_student
from study.analysis.task import TaskAnalysis
from study.core.errors import UserError
from study.core.terminal import err
from study.export.building import Builder
from study.export.bundles import has_weights
from study.plan.plan import Plan
from study.report.sections.served import served_on
from study.report.sections.shipping import megabytes
from study.spec.model import STUDENT, Export


class Measured(NamedTuple):
    selection: Selection  # with the built models' own probabilities on test, which int8 may have moved
    models: dict[str, Exported]  # the form, size and latency of each system that was built


def build_and_measure(builder: Builder, plan: Plan, evidence: Evidence, selection: Selection) -> Measured:
    """Build the system to export, the best small one, and any alternatives that a limit calls for.

    Nothing is built unless there is something to measure or posts that must pass, or if the store lacks the
    first two's weights.
    """
    settings, chosen, grounds = plan.spec.exporting, selection.chosen, selection.grounds
    is_wanted = (plan.spec.export and settings.is_measured) or plan.task.must_pass
    if not (is_wanted and chosen and grounds):
        return Measured(selection, {})
    final, systems = with_refit_and_student(plan.spec, plan.name, evidence, selection)
    first, small = settings.system or final.plan.name, grounds["small"] and grounds["small"]["system"]
    names = [name for name in (first, small) if name in systems]
    if not all(has_weights(builder.store, plan, systems[name]) for name in names):
        return Measured(selection, {})

    candidates, models = dict(selection.candidates), {}
    for name in names:
        built = builder.build(plan, systems[name])
        if name in candidates and (settings.system or name == small or not plan.spec.refit):
            systems[name] = candidates[name] = built.candidate
        models[name] = built.described(systems[name])
    if not settings.system and (settings.max_latency or not is_within(models[first], settings)):
        for name in _alternatives(systems, evidence, grounds["too_large"]):
            if name not in models and has_weights(builder.store, plan, systems[name]):
                models[name] = builder.build(plan, systems[name]).described(systems[name])
    return Measured(replace(selection, candidates=candidates, chosen=candidates[chosen.plan.name]), models)


def _alternatives(
    systems: Mapping[str, Candidate], evidence: Evidence, too_large: Sequence[str]
) -> list[str]:
    """List the greedy ensembles, single families and student that are usable and may be small enough."""
    greedy = [name for name, each in systems.items() if each.system.kind == "greedy"]
    alone = [bag_name(name, len(bag)) for name, bag in evidence.bags.items()]
    usable = [
        name for name in [*greedy, *alone, STUDENT] if name in systems and not systems[name].has_collapsed
    ]
    return [name for name in usable if name not in too_large] or usable


def with_shipping(analysis: TaskAnalysis, models: dict[str, Exported], settings: Export) -> TaskAnalysis:
    """Add the models' measurements to the results, with the name of the one to export."""
    if not models or not has_choice(results := analysis.results):
        return analysis
    # Compared before any operating point, which not all may reach.
    scores = {name: served_on(results, name, "dev")["before_point"] for name in models}
    picked = settings.system or pick(models, scores, results["chosen"], settings)
    shipped: TaskResults = {**results, "shipping": {"picked": picked, "systems": models}}
    if settings.max_latency and not settings.system:
        shipped = {**shipped, "speeds": _speeds(models, scores, picked, settings)}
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
    """Pick the study's choice, which allows for dev's noise, or else dev's best within the limits."""
    within = [name for name, model in systems.items() if is_within(model, settings)]
    return max(within, key=lambda name: (name == chosen, scores[name], -systems[name]["bytes"]), default=None)


def picked_system(task: str, results: TaskResults, settings: Export) -> str | None:
    """Return the system that the limits picked, or None if none was measured. Raise if none fits."""
    if not (shipping := results.get("shipping")):
        if results["chosen"] and (settings.max_size or settings.max_latency):
            raise UserError(
                f"The store has no weights for some members of {task}, so the export's limits can't be "
                "checked. Set `keep_weights: true`, and `study run` will train them again."
            )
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

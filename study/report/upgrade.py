"""Bringing an earlier release's results, as a pickled estimator holds them, up to today's keys."""

from copy import deepcopy
from typing import Any, cast

from study.analysis.results import Results
from study.analysis.stats.splits import SCORED, Json
from study.core.rates import LEVEL

# The keys that have been added, with the values that show nothing.
TASK: Json = {"columns": {}, "warnings": [], "cross_fitted": False, "learning": {}}
TASK |= dict.fromkeys(["routes", "unfamiliar", "review", "identity", "votes", "clock", "rules"])
SECTIONS: dict[str, Json] = {
    "analysis": {"choose": "simplest", "decision": "likeliest"},
    "choice": {"ruled_out": [], "too_large": [], "trimmed": None, "small": None},
    "identity": {"taught": [], "reversed": False},
    "operating_point": dict.fromkeys(
        ["error", "band", "shortfall", "error_shortfall", "curve", "thresholds"]
    ),
}
SERVED: Json = {"collapsed": False, "at_point": False, "left_out": 0}
SERVED_SCORES: Json = {"copies": 0, "beats_guessing": None, "small_classes": {}, "large_classes": None}


def upgraded(results: Any) -> Results:
    """Return a copy of any release's results with every key that the report reads."""
    tasks = {name: _task(TASK | deepcopy(task)) for name, task in results["tasks"].items()}
    return cast(Results, results | {"tasks": tasks})


def _task(task: Json) -> Json:
    task |= {key: added | task[key] for key, added in SECTIONS.items() if task[key]}
    for name, system in task["systems"].items():
        if "served" not in system and not name.endswith("/single"):
            system["served"] = _served(system, task)
    for curve in task["curves"].values():
        curve["enough"].setdefault("members", curve["enough"]["size"])
    arms = task["ablation"]["arms"] if task["ablation"] else {}
    for bag in [*task["families"].values(), *task["aggregations"].values(), *arms.values()]:
        bag["members"] = [{"steps": None} | member for member in bag["members"]]
    if point := task["operating_point"]:
        point |= {
            key: {"level": LEVEL} | point[key] for key in ("shortfall", "error_shortfall") if point[key]
        }
    for timing in task["speeds"]["systems"].values() if "speeds" in task else ():
        timing.setdefault("slow_ms", timing["ms"])
    return task


def _served(system: Json, task: Json) -> Json:
    """Use the scores on every row as the served ones."""
    served = system | SERVED
    for split in filter(system.get, SCORED):
        score = system[split][task["metric"]]
        served[split] = system[split] | SERVED_SCORES
        served[split] |= {"rows": task["rows"][split], "all_rows": score, "before_point": score}
    return served

"""Names for the systems that a paper's reader can follow without the spec."""

from collections import Counter

from study.analysis.results import TaskResults
from study.ensembles import COMBINERS, STEPS

PARTS = {name: kind.title for name, kind in COMBINERS.items()}
PARTS |= {name: step.title for name, step in STEPS.items()} | {"refit": "refitted"}


def marked(name: str, task: TaskResults) -> str:
    return f"{name} (transductive)" if task["systems"][name]["transductive"] else name


def readable_names(task: TaskResults) -> dict[str, str]:
    """Return the readable name for each way that a table may name a system."""
    names = {name: _readable(name, task) for name in task["systems"]}
    return names | {marked(name, task): readable for name, readable in names.items()}


def _readable(name: str, task: TaskResults) -> str:
    scope, _, method = name.partition("/")
    system, parts = task["systems"][name], method.replace("/", "+").split("+")
    how = [PARTS.get(part, part) for part in parts if part and part != "single"]
    if method == "single":
        how = [f"mean of {len(task['families'][scope]['members'])} seeds"]
    return ", ".join([_scope(scope, task), *how]) + " (transductive)" * system["transductive"]


def _scope(scope: str, task: TaskResults) -> str:
    if scope in task["aggregations"]:
        return f"Feature aggregation ({scope})"
    if not (family := task["families"].get(scope)):
        return {"all": "All families", "student": "Student"}.get(scope, scope.replace("+", " + "))
    titles = Counter(each["title"] for each in task["families"].values())
    return f"{family['title']} ({scope})" if titles[family["title"]] > 1 else family["title"]

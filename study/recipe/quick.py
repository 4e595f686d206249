"""A study that costs little, for out-of-fold answers to rows that have none."""

from pathlib import Path

from study.core.targets import Target
from study.members.sparse.linear import QUICK
from study.spec import Spec
from study.spec.load import build_spec


def quick_spec(spec: Spec, name: str, target: Target) -> Spec:
    """Build a weighted vote of tf-idf and of a head on the task's first encoder, if it has one."""
    task, weights = spec.tasks[name], {"class_weights": not target.multilabel}
    families = {"linear": {"kind": "linear", "normalize": "plain"} | QUICK | weights}
    if reading := next(filter(None, (family.encoder_settings() for family in task.families.values())), None):
        families["frozen"] = {"kind": "frozen"} | reading | weights
    kind = "inline" if spec.launcher.kind == "inline" or len(families) == 1 else "processes"
    blocks = {
        "name": spec.name,
        "metric": task.metric,
        "tasks": {name: {"train": name}},
        "families": families,
        "combiners": ["weighted"],
        "analysis": {"choose": "safest"},
        "keep_weights": False,
        "launcher": spec.launcher.model_dump(include={"workers", "threads", "device"}) | {"kind": kind},
    }
    return build_spec(blocks, Path(name))

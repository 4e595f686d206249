"""The `check` stage."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from study.core.terminal import out
from study.data.audit import audit
from study.data.names import listed
from study.engine.estimate import describe_families, estimate
from study.engine.inputs import read_inputs
from study.engine.plan import Plan
from study.spec import Spec
from study.spec.saving import save_spec


def check(spec: Spec, as_json: bool = False, save: Path | None = None) -> None:
    """Audit the data and estimate the study's cost. It trains nothing, and opens no store."""
    tasks = {name: audit(task) for name, task in spec.tasks.items()}
    for name, inputs in read_inputs(spec).items():
        plan = Plan(spec, name, inputs)
        tasks[name] |= {"families": describe_families(plan), "estimate": estimate(plan)}
    if save:
        save_spec(spec, save)
    if as_json:
        print(json.dumps({"name": spec.name, "tasks": tasks}, indent=1))
    else:
        out.print("\n\n".join("\n  ".join([name, *_lines(task)]) for name, task in tasks.items()))


def _lines(task: dict[str, Any]) -> Iterator[str]:
    for split, size in task["used"].items():
        labels = listed(f"{label} {count:,}" for label, count in size["labels"].items())
        yield f"{split}: {size['rows']:,} rows ({labels or 'no labels'})"
    for name, family in task["families"].items():
        if tokens := family["tokens"]:
            yield (
                f"{name}: the median post has {tokens['median']:.0f} tokens and the longest "
                f"{tokens['longest']:,}; {tokens['truncated_share']:.1%} of posts are cut short; "
                f"{tokens['unknown_share']:.1%} of tokens are unknown"
            )
    cost = task["estimate"]
    stages = ", ".join(f"{stage} {count}" for stage, count in cost["members_by_stage"].items())
    disk = decimal(cost["disk_bytes"])
    yield f"Needs at most {cost['members']:,} members ({stages}) and about {disk} of disk"
    yield from (f"Note: {note}" for note in task["notes"])
    yield from (f"Warning: {warning}" for warning in task["warnings"])

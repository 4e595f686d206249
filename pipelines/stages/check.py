"""The `check` stage."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from pipelines.overview import overview, warnings_for
from study.core.terminal import out
from study.data.audit import audit
from study.export.coverage import check_spec
from study.plan.estimate import describe_families, estimate
from study.plan.inputs import read_inputs, read_rows
from study.plan.plan import Plan
from study.plan.setup import Setup
from study.spec.saving import save_spec


def check(setup: Setup, as_json: bool = False, save: Path | None = None) -> None:
    """Audit the data and estimate the study's cost. It trains nothing, and opens no store."""
    spec, tasks, pages = setup.spec, {}, []
    for name in spec.tasks:
        check_spec(spec, name)
    setup = Setup(spec, {name: setup.reading(name) for name in spec.tasks})
    for name, inputs in read_inputs(spec, {name: read_rows(setup, name) for name in spec.tasks}).items():
        plan, data = Plan(spec, name, inputs), inputs.data
        passages = [spec.passages.describe(data)] if spec.passages else []
        task = {"families": describe_families(plan), "estimate": estimate(plan)}
        pages.append("\n  ".join([name, *overview(spec, name, data), *passages, *_costs(task)]))
        if as_json:
            said = {"notes": [*data.notes, *passages], "warnings": list(warnings_for(spec, name, data))}
            tasks[name] = audit(setup.reading(name), data) | task | said
    if save:
        save_spec(spec, save)
    if as_json:
        print(json.dumps({"name": spec.name, "tasks": tasks}, indent=1))
    else:
        out.print("\n\n".join(pages))


def _costs(task: dict[str, Any]) -> Iterator[str]:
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

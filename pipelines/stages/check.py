"""The `check` stage."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from study.analysis.splits import SCORED
from study.analysis.thresholds import fewest_rows
from study.core.terminal import out
from study.data.audit import audit
from study.data.names import counted, listed
from study.engine.estimate import describe_families, estimate
from study.engine.inputs import read_inputs
from study.engine.plan import Plan
from study.spec import Spec
from study.spec.analysis import OperatingPoint
from study.spec.saving import save_spec

FEWEST_JUDGED = 10  # rows of a class; with fewer, a rate's interval spans about half of the scale or more


def check(spec: Spec, as_json: bool = False, save: Path | None = None) -> None:
    """Audit the data and estimate the study's cost. It trains nothing, and opens no store."""
    tasks = {name: audit(task) for name, task in spec.tasks.items()}
    for name, inputs in read_inputs(spec).items():
        plan = Plan(spec, name, inputs)
        tasks[name] |= {"families": describe_families(plan), "estimate": estimate(plan)}
        tasks[name]["notes"] += [spec.passages.describe(inputs.data)] if spec.passages else []
        tasks[name]["warnings"] += _too_few_to_judge(tasks[name]["used"], spec.operating_point)
    if save:
        save_spec(spec, save)
    if as_json:
        print(json.dumps({"name": spec.name, "tasks": tasks}, indent=1))
    else:
        out.print("\n\n".join("\n  ".join([name, *_lines(task)]) for name, task in tasks.items()))


def _too_few_to_judge(used: dict[str, Any], point: OperatingPoint | None) -> Iterator[str]:
    for split in SCORED:
        counts = used.get(split, {}).get("labels", {})
        if few := [f"{label} ({count})" for label, count in counts.items() if count < FEWEST_JUDGED]:
            yield f"These classes have too few {split} rows to judge their scores: {listed(few)}."
    if point and point.label is not None:
        (measure, target), rows = point.target, used["dev"]["labels"].get(point.label, 0)
        if rows < (fewest := fewest_rows(target) or math.inf):
            yield (
                f'Dev has {counted(rows, "row")} of "{point.label}", too few to show {target:.1%} {measure}. '
                + (
                    f"That takes at least {fewest:,}, with no mistake."
                    if target < 1
                    else "No number would do."
                )
            )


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

"""The `drift` command."""

import json
import sys
from pathlib import Path
from typing import Any

from pipelines.commands.answering import answering
from pipelines.commands.evaluate import ON_FINDING, SHOWN_LENGTH
from pipelines.commands.options import columns_from
from study.core.terminal import err, out
from study.monitoring.traffic import DriftMonitor
from study.report.monitoring import drift as report


def drift(
    model: str,
    file: Path,
    folder: Path | None = None,
    as_json: bool = False,
    device: str = "auto",
    **options: Any,
) -> None:
    """Say whether unlabelled posts are like the model's dev posts."""
    with answering(model, file, columns_from(options), device) as work:
        watch = DriftMonitor(work.model)
        for _, posts, prediction in work.parts("drift"):
            watch.add(posts, prediction)
    results = watch.results() | {"model": model, "file": file.name}
    if as_json:
        print(json.dumps(results))
    else:
        _print(results)
    if folder:
        err.print(f"Page: {report.write(results, folder).resolve()}")
    if results["drift"]:
        sys.exit(ON_FINDING)


def _print(results: dict[str, Any]) -> None:
    out.print("\n".join([report.verdict(results), *report.sentences(results)]))
    if results["examples"]:
        out.print("\nThe most unfamiliar posts:")
    for post in results["examples"]:
        out.print(f"  {post['position'] + 1}: {' '.join(post['text'].split()):.{SHOWN_LENGTH}}")

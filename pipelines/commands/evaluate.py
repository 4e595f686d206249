"""The `evaluate` command."""

import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pipelines.commands.options import columns_from
from pipelines.scoreboard import print_table
from study.core.errors import UserError
from study.core.terminal import err, out
from study.data.labels.mapping import parse_label_map
from study.monitoring.audit import is_broken
from study.monitoring.requirements import checked_scores
from study.monitoring.tables import Against, evaluate_file
from study.report.monitoring import evaluation
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE, is_registered
from study.tracking.models import model_folder

SHOWN_POSTS, SHOWN_LENGTH = 10, 160
ON_FINDING = 3  # the exit status for a low score, a broken promise or drift. A user's mistake has 2


def evaluate(
    model: str,
    file: Path,
    against: str | None = None,
    positive: str | None = None,
    fail_under: Sequence[tuple[str, float]] = (),
    period: str | None = None,
    date_order: str | None = None,
    folder: Path | None = None,
    as_json: bool = False,
    device: str = "auto",
    **options: Any,
) -> None:
    """Score a saved model on a labelled table. Nothing is trained, and no alias moves."""
    system = _other_system(against, options)
    stated = columns_from(options)
    with ExitStack() as stack:

        def load(name: str) -> Ensemble:
            return Ensemble(stack.enter_context(model_folder(name)) / ENSEMBLE, device)

        other = system or (load(against) if against else None)
        results = evaluate_file(load(model), file, stated, positive, other, period, date_order)
    results |= {"model": model, "other": against, "required": checked_scores(results, fail_under)}
    if as_json:
        print(json.dumps(results))
    else:
        _print(results)
    if folder:
        err.print(f"Page: {evaluation.write(results, folder).resolve()}")
    for line in evaluation.required(results):
        err.print(line)
    if is_broken(results) or not all(each["passes"] for each in results["required"]):
        sys.exit(ON_FINDING)


def _other_system(against: str | None, options: dict[str, Any]) -> Against | None:
    """Take the flags about another system out of the options, and return it unless it is a saved model."""
    given = {key: options.pop(f"against_{key}", None) for key in ("column", "map", "threshold", "blank")}
    if not against or is_registered(against) or Path(against, ENSEMBLE).is_dir():
        if stray := [key for key, value in given.items() if value is not None]:
            raise UserError(f"--against-{stray[0]} goes with a column or a file. Name one with --against.")
        return None
    try:
        label_map = {} if given["map"] is None else parse_label_map(given["map"])
    except ValueError as error:
        raise UserError(f"--against-map: {error}") from None
    return Against(against, given["column"], label_map, given["threshold"], given["blank"])


def _print(results: dict[str, Any]) -> None:
    out.print("\n".join([*evaluation.answer(results), *(f"Note: {note}" for note in results["notes"]), ""]))
    for name, table in evaluation.tables_of(results).items():
        print_table(table, intervals=not name.startswith("slices"))
    for title, posts in evaluation.post_lists(results).items():
        out.print(f"{title}:")
        for post in posts[:SHOWN_POSTS]:
            out.print(f"  {post['id']}: {evaluation.about(post)}")
            out.print(f"    {' '.join(post['text'].split()):.{SHOWN_LENGTH}}")

"""ConvAbuse: the same members trained on the shares of annotators' votes, and on their majority.

Both have the same rows, folds and seeds, except that a post whose votes tie has no majority to train on.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.markdown import markdown_table
from study.analysis.evidence import Evidence
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.select import select
from study.analysis.stats.splits import SCORED, Split, whole_split, without_copies
from study.core.metrics import Floats
from study.core.points import Points
from study.data.annotators.votes import VOTES
from study.data.load import load_task
from study.data.task import TaskData
from study.ensembles.calibration import to_logits
from study.members.sparse.linear import QUICK
from study.recipe.default import FOLDS
from study.recipe.encoders import ENCODERS, SMALL_FINE_TUNE
from study.report.sections.votes import sentences
from study.run import train, untracked
from study.spec import Spec
from study.spec.load import build_spec
from study.store.evidence import gather

NAME, RESAMPLES = "convabuse", 2000
FAMILIES: dict[str, dict[str, Any]] = {
    "tf-idf": {"kind": "linear", **QUICK},
    "frozen": {"kind": "frozen", "encoder": ENCODERS["en"]["frozen-large"].name, "int8": True},
    "fine-tune": SMALL_FINE_TUNE
    | {"encoder": ENCODERS["en"]["small"].name, "batch_size": 16, "folds": 2, "members": 2},
}


def spec_of(families: list[str], class_weights: bool) -> Spec:
    table = Path(os.environ["STUDY_DATA_DIR"], "convabuse/ConvAbuseEMNLPfull.csv")
    columns = {"text": "user", "label": "is_abuse.1", "annotator": "annotator_id"}
    shared = {"normalize": "plain", "class_weights": class_weights}
    blocks = {
        "name": NAME,
        "metric": "macro_f1",
        "tasks": {NAME: {"train": str(table), **columns, "test_share": 0.25, "folds": FOLDS}},
        "families": {name: FAMILIES[name] | shared for name in families},
        "combiners": ["weighted"],
        "analysis": {"choose": "safest", "decision": "balanced", "resamples": RESAMPLES},
        "keep_weights": False,
        "launcher": {"kind": "inline", "threads": 1},
    }
    return build_spec(blocks, table)


def by_majority(data: TaskData) -> TaskData:
    splits = {name: rows.drop(columns=VOTES) for name, rows in data.splits.items() if name != "test"}
    splits["train"] = splits["train"].iloc[data.scored("train")]
    return replace(data, splits=data.splits | splits)


def trained(spec: Spec, data: TaskData) -> Evidence:
    with untracked(NAME) as tracking, train(spec, {NAME: data}, tracking, 0) as (engine, _):
        return gather(engine.store, *engine.plans())


def compared(arms: list[Candidate], name: str, split: Split, shares: Floats) -> list[str]:
    """Macro F1 and cross-entropy, with the paired differences between the first arm and the last."""
    majority, _, learnt = (split.estimate(arm.answers(name)[split.rows]) for arm in arms)
    gain = Points(float((learnt - majority).value), (learnt - majority).interval(lowest=-1), signed=True)
    losses = np.array([-(shares * to_logits(arm.probabilities[name])).sum(1)[split.rows] for arm in arms])
    change, rng = losses[-1] - losses[0], np.random.default_rng(0)
    low, high = np.quantile(
        [rng.choice(change, len(change)).mean() for _ in range(RESAMPLES)], [0.025, 0.975]
    )
    return [
        *(str(Points(float(each.value))) for each in (majority, learnt)),
        str(gain),
        *(f"{each:.3f}" for each in losses.mean(1)),
        f"{change.mean():+.3f} ({low:+.3f} to {high:+.3f})".replace("-", "−"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--splits", nargs="+", choices=SCORED, default=SCORED)
    parser.add_argument("--class-weights", action="store_true", help="as for a table of plain labels")
    options = parser.parse_args()
    spec = spec_of(options.families, options.class_weights)
    data = load_task(spec.tasks[NAME])
    print(*sentences(data.agreement, "macro_f1"), *data.notes, sep="\n")
    majority, learnt = trained(spec, by_majority(data)), trained(spec, data)
    # Between the two: the members that learnt the majority, with only their calibration fitted to the shares.
    arms = [select(spec, NAME, each).candidates for each in (majority, replace(majority, data=data), learnt)]
    header = ["F1, majority", "F1, shares", "Difference"]
    header += ["Loss, majority", "Loss, calibration alone", "Loss, shares", "Difference"]
    rows = [["System", "Split", *header]]
    for name in options.splits:
        split = without_copies(data, name, whole_split(spec, NAME, data, name))
        shares = np.asarray(data.soft_targets(name).shares)
        for system in arms[0]:
            found = compared([arm[system] for arm in arms], name, split, shares)
            rows.append([system, f"{name} ({len(split.truth):,})", *found])
    print(markdown_table(rows))


if __name__ == "__main__":
    main()

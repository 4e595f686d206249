"""The arguments of the commands that take a model or predictions, and no spec."""

import argparse
import re
from pathlib import Path

from pipelines.arguments.common import AddCommand, add_json, add_target, count, folder, place

LISTED_KEYS = ("text", "labels", "votes", "counts")  # those that may name several columns
LAYOUT_KEYS = ("header", "encoding", "separator", "quoted", "sheet")
MEASURES = ("macro_f1", "weighted_f1", "micro_f1", "accuracy", "precision", "recall")


def add_model_commands(add: AddCommand) -> None:
    predict = add("predict", "add an exported model's answers to a table")
    evaluate = add("evaluate", "score an exported model on a labelled table")
    drift = add("drift", "say whether unlabelled posts are like dev's; the exit status is 3 if not")
    picks = add("next", "pick the unlabelled rows that are most worth labelling")
    for command in (predict, evaluate, drift, picks):
        command.add_argument("model", metavar="MODEL", help="an exported folder, or models:/NAME@ALIAS")
        command.add_argument("file", metavar="FILE", type=Path)
        command.add_argument(
            "--device", default="auto", help="auto, cpu, mps, cuda or cuda:N (default: auto)"
        )
    for command in (predict, picks):
        add_target(command)
    predict.add_argument("--explain", action="store_true", help="add the words that drove each answer")
    sizes = picks.add_mutually_exclusive_group()
    sizes.add_argument("--rows", type=count, default=200, help="how many (default: 200)")
    sizes.add_argument("--audit", type=count, metavar="N", help="instead, draw N of the automatic answers")
    _add_evaluation(evaluate)
    for command in (evaluate, drift):
        command.add_argument("--out", dest="folder", type=folder, help="also write a page in this folder")

    score = add("score", "score predictions against gold labels, matched by id")
    score.add_argument("gold", metavar="GOLD", type=Path, help="a table, or a catalogue task's test set")
    score.add_argument("predictions", metavar="PREDICTIONS", type=Path)
    gold = ["id", "label", "labels", "label_separator", "blank_label"]
    named = {
        predict: ["text"],
        drift: ["text"],
        picks: ["text"],
        evaluate: ["text", *gold, "annotator", "votes", "counts"],
        score: gold,
    }
    for command, columns in named.items():
        for key in (*columns, *LAYOUT_KEYS):
            command.add_argument(
                f"--{key.replace('_', '-')}",
                type=place if key in (*LISTED_KEYS, "label", "annotator", "id", "sheet") else str,
                action="append" if key in LISTED_KEYS else "store",
                help=f"as a task's `{key}`, where it is not inferred"
                + (". Repeat it for each column" if key in LISTED_KEYS else ""),
            )
    for command in (score, evaluate, drift):
        add_json(command)

    promote = add("promote", "give an alias to a version, whatever the evidence")
    promote.add_argument("model", metavar="MODEL", help="models:/NAME/VERSION, or models:/NAME@challenger")
    promote.add_argument("--alias", help="default: champion")
    rollback = add("rollback", "give an alias back to the version that held it before")
    rollback.add_argument("model", metavar="MODEL", help="models:/NAME@ALIAS")
    rollback.add_argument("--to", dest="version", type=count, help="give it to this version instead")


def _add_evaluation(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--label-map", help="the model's classes for each label, as in 'bad=hate|rude,ok=none'")
    add("--slices", action="append", type=place, metavar="COLUMN", help="also score each of its values")
    add("--period", choices=("day", "week", "month", "year"), help="what a slice of dates is grouped by")
    add(
        "--date-order",
        choices=("day-first", "month-first", "year-first"),
        help="how dates are written, where the column doesn't show it",
    )
    add("--positive", metavar="LABEL", help="the label whose recall is shown")
    add(
        "--fail-under",
        action="append",
        type=least_score,
        default=[],
        metavar="[MEASURE=]SCORE",
        help=f"exit with status 3 under this score, of {', '.join(MEASURES)} (default: the first)",
    )
    add(
        "--against", metavar="OTHER", help="a model, or a column or file of another system's labels or scores"
    )
    add("--against-column", type=place, metavar="COLUMN", help="the column of that file")
    add("--against-map", metavar="MAP", help="what its labels stand for, as in 'REMOVED=rude,KEPT=fine'")
    add("--against-threshold", type=float, metavar="SCORE", help="from which it flags a post (default: 0.5)")
    add("--against-blank", metavar="VALUE", help="what its blanks stand for, or null for no answer")


def least_score(text: str) -> tuple[str, float]:
    """Parse `[MEASURE=]SCORE`. A score over 1, or with a percent sign, is out of 100."""
    measure, _, score = text.rpartition("=")
    measure = re.sub("[ -]", "_", measure.strip().lower()) or MEASURES[0]
    if measure not in MEASURES:
        raise argparse.ArgumentTypeError(
            f"there is no measure {measure}. Choose from: {', '.join(MEASURES)}."
        )
    number = re.fullmatch(r"(\d*\.?\d+)(%?)", score.strip())
    if not number or float(number[1]) > 100:
        raise argparse.ArgumentTypeError(f"give a score such as 0.8 or 80, or recall=0.9, but got {text}.")
    return measure, float(number[1]) / (100 if number[2] or float(number[1]) > 1 else 1)

"""The arguments of the commands that take a model or predictions, and no spec."""

from pathlib import Path

from pipelines.arguments.common import AddCommand, add_json, add_target, count, folder, place

LISTED_KEYS = ("text", "labels", "votes", "counts")  # those that may name several columns
LAYOUT_KEYS = ("header", "encoding", "separator", "quoted", "sheet")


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
    picks.add_argument("--rows", type=count, default=200, help="how many (default: 200)")
    evaluate.add_argument(
        "--label-map", help="the model's classes for each label, as in 'bad=hate|rude,ok=none'"
    )
    evaluate.add_argument(
        "--slices", action="append", type=place, metavar="COLUMN", help="also score each of its values"
    )
    evaluate.add_argument("--positive", metavar="LABEL", help="the label whose recall a slice shows")
    evaluate.add_argument("--against", metavar="OTHER", help="a model to compare it with, post by post")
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

"""Writing rows for a person to label: as a table, or as Label Studio's tasks with their config."""

import json
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Floats, Ints
from study.core.targets import Target
from study.data.exports import labelling
from study.data.exports.tools import field_name, questions_in
from study.data.tables.writing import WRITERS, check_target, write_table, writing
from study.text import pairs

TASKS = ".json"


class Predictions(NamedTuple):
    """A model's answers to some posts, out of all its labels."""

    posts: Sequence[str]
    answers: Sequence[Sequence[str]]
    scores: Sequence[float]  # the model's confidence in each answer
    labels: Sequence[str]
    multilabel: bool

    @classmethod
    def of(
        cls, posts: Sequence[str], probabilities: Floats, answers: Ints, labels: Sequence[str], target: Target
    ) -> Self:
        chosen = [list(compress(labels, row)) for row in target.indicators(answers)]
        return cls(
            posts, chosen, target.confidence(probabilities, answers).tolist(), labels, target.multilabel
        )


def config_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.config.xml")


def check_labelling_target(path: Path, sources: Iterable[Path]) -> None:
    check_target(path, sources, [*WRITERS, TASKS])
    if path.suffix.lower() == TASKS and config_path(path).is_dir():
        raise UserError(f"{config_path(path)} is a folder, so the config can't go there. Name another file.")


def write_for_labelling(path: Path, rows: pd.DataFrame, predictions: Predictions) -> str:
    """Write the rows in the format that the suffix names, and return a phrase for where they are."""
    if path.suffix.lower() != TASKS:
        write_table(path, [rows])
        return str(path)
    posts, answers, scores, labels, multilabel = predictions
    own = rows.drop(columns=list(questions_in(rows.select_dtypes(exclude=["number", "bool"]))))
    fields = (
        {field_name(name): cell for name, cell in row.items() if cell != ""} for row in own.to_dict("records")
    )
    tasks = list(map(labelling.task, map(pairs.parts, posts), fields, answers, scores))
    is_pair = any(pairs.JOINT in post for post in posts)
    with writing(path) as draft, writing(config_path(path)) as config:
        draft.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")
        config.write_text(labelling.config(labels, multilabel, is_pair), "utf-8")
    return f"{path}, as Label Studio's tasks, with their labelling config in {config_path(path)}"

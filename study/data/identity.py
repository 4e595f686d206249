"""Sentences that name a group. Members train on one set, and another checks what they have learnt."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import count, cycle, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from study.core.metrics import Ints
from study.text import pairs

if TYPE_CHECKING:
    import pandas as pd

    from study.data.task import TaskData

SENTENCES = "identity"  # the name of the check's rows, where a split's would stand
CHECKED = {"harmless": 4, "hostile": 3}  # groups for each template
FEWEST_TRAINED, ROWS_A_GROUP = 2, 1500  # likewise, and the training rows for which it is filled in once more


@cache
def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(files("study.data").joinpath(f"{name}.toml").read_text("utf-8"))


def groups() -> list[str]:
    return list(_shipped("identity")["groups"])


def _forms() -> dict[str, Iterator[list[str]]]:
    return {group: cycle(forms) for group, forms in _shipped("identity")["groups"].items()}


def _post(template: str, form: Sequence[str], texts_a_post: int) -> str:
    """Fill a template in. A pair's first text is empty."""
    text = template.format_map(dict(zip(("one", "many", "so"), form, strict=True)))
    return pairs.joined(*[""] * (texts_a_post - 1), text[0].upper() + text[1:])


@cache
def identity_rows(texts_a_post: int = 1) -> "pd.DataFrame":
    """Return the check's sentences, each with its `group` and whether it is `harmless`."""
    import pandas as pd  # reading a spec imports this module

    rows, numbers, forms = [], count(), _forms()
    for kind, size in CHECKED.items():
        in_turn = cycle(groups())
        for template, number in zip(_shipped("identity")[kind], numbers, strict=False):
            for group in islice(in_turn, size):
                post = _post(template, next(forms[group]), texts_a_post)
                rows.append((f"{number} {group}", post, group, kind == "harmless"))
    return pd.DataFrame(rows, columns=["id", "text", "group", "harmless"])


def training_sentences() -> Iterator[str]:
    """Yield every sentence that a member may train on."""
    forms = [form for forms in _shipped("identity")["groups"].values() for form in forms]
    return (
        _post(template, form, 1)
        for kind in CHECKED
        for template in _shipped("identity_training")[kind]
        for form in forms
    )


class Augmentation(NamedTuple):
    """The classes that a task gives to the training sentences."""

    harmless: int
    hostile: dict[str, int]  # for each group that the task is about

    def rows(self, data: "TaskData") -> tuple[list[str], Ints]:
        """Return the sentences and their classes.

        Where abuse is rare, fewer hostile ones are taken, or class weights would let them outweigh the rest.
        """
        harmless, hostile = (self._filled(kind, data) for kind in ("harmless", "hostile"))
        share = 2 * np.mean(data.targets("train") != self.harmless)
        taken = np.random.RandomState(0).permutation(len(hostile))[: round(share * len(hostile))]
        texts = [post for post, _ in harmless] + [hostile[at][0] for at in taken]
        return texts, np.array(
            [self.harmless] * len(harmless) + [self.hostile[hostile[at][1]] for at in taken]
        )

    def _filled(self, kind: str, data: "TaskData") -> list[tuple[str, str]]:
        size = min(max(len(data.splits["train"]) // ROWS_A_GROUP, FEWEST_TRAINED), len(self.hostile))
        forms, in_turn = _forms(), cycle(self.hostile)
        return [
            (_post(template, next(forms[group]), len(data.text_columns)), group)
            for template in _shipped("identity_training")[kind]
            for group in islice(in_turn, size)
        ]

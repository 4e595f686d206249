"""Generated sentences that name an identity group. Members train on one set, and another tests them."""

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
# A training template is filled in with one group for every so many training rows, and with at least two.
FEWEST_TRAINED, ROWS_A_GROUP = 2, 1500


@cache
def _load_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(files("study.data").joinpath(f"{name}.toml").read_text("utf-8"))


def groups() -> list[str]:
    return list(_load_toml("identity")["groups"])


def _forms() -> dict[str, Iterator[list[str]]]:
    return {group: cycle(forms) for group, forms in _load_toml("identity")["groups"].items()}


def _fill_template(template: str, form: Sequence[str], texts_a_post: int) -> str:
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
        for template, number in zip(_load_toml("identity")[kind], numbers, strict=False):
            for group in islice(in_turn, size):
                post = _fill_template(template, next(forms[group]), texts_a_post)
                rows.append((f"{number} {group}", post, group, kind == "harmless"))
    return pd.DataFrame(rows, columns=["id", "text", "group", "harmless"])


def training_sentences() -> Iterator[str]:
    """Yield every sentence that a member may train on."""
    forms = [form for forms in _load_toml("identity")["groups"].values() for form in forms]
    templates = [template for kind in CHECKED for template in _load_toml("identity_training")[kind]]
    return (_fill_template(template, form, 1) for template in templates for form in forms)


class Augmentation(NamedTuple):
    """The classes that a task gives to the training sentences."""

    harmless: int
    hostile: dict[str, int]  # for each group that the task is about

    def rows(self, data: "TaskData") -> tuple[list[str], Ints]:
        """Return the sentences and their classes.

        Where abuse is rare, fewer hostile ones are taken, or class weights would let them outweigh the rest.
        """
        harmless, hostile = (self._fill_templates(kind, data) for kind in ("harmless", "hostile"))
        share = 2 * np.mean(data.targets("train") != self.harmless)
        taken = np.random.RandomState(0).permutation(len(hostile))[: round(share * len(hostile))]
        texts = [post for post, _ in harmless] + [hostile[at][0] for at in taken]
        classes = [self.harmless] * len(harmless) + [self.hostile[hostile[at][1]] for at in taken]
        return texts, np.array(classes)

    def _fill_templates(self, kind: str, data: "TaskData") -> list[tuple[str, str]]:
        size = min(max(len(data.splits["train"]) // ROWS_A_GROUP, FEWEST_TRAINED), len(self.hostile))
        forms, in_turn = _forms(), cycle(self.hostile)
        return [
            (_fill_template(template, next(forms[group]), len(data.text_columns)), group)
            for template in _load_toml("identity_training")[kind]
            for group in islice(in_turn, size)
        ]

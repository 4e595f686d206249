"""Sentences that name a group, which show whether a model takes the name itself for abuse."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import count, cycle, islice

import pandas as pd

from study.text import pairs

SENTENCES = "identity"  # the name of these rows, where a split's would stand
GROUPS_A_TEMPLATE = {"harmless": 4, "hostile": 3}


@cache
def identity_rows(texts_a_post: int = 1) -> pd.DataFrame:
    """Each with its `group`, its `template` and whether it is `harmless`. A pair's first text is empty."""
    shipped = tomllib.loads(files("study.data").joinpath("identity.toml").read_text("utf-8"))
    words = {group: cycle(forms) for group, forms in shipped["groups"].items()}
    rows, numbers = [], count()
    for kind, size in GROUPS_A_TEMPLATE.items():
        groups = cycle(words)
        for template, number in zip(shipped[kind], numbers, strict=False):
            for group in islice(groups, size):
                text = template.format_map(dict(zip(("one", "many", "so"), next(words[group]), strict=True)))
                post = pairs.joined(*[""] * (texts_a_post - 1), text[0].upper() + text[1:])
                rows.append((f"{number} {group}", post, group, number, kind == "harmless"))
    return pd.DataFrame(rows, columns=["id", "text", "group", "template", "harmless"])

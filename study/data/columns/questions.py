"""The errors that ask which column has a role. Each choice that they offer can be typed as it stands."""

from collections.abc import Mapping, Sequence

import pandas as pd

from study.core.errors import UserError
from study.data.annotators.parsing import are_shares
from study.data.columns.contents import Contents
from study.data.labels.flags import flag_columns
from study.data.names import MOST_LISTED, are_raters, join_names
from study.data.tables.columns import place_to_type

MINORITY = r"0?[.,][0-4]|0$|[1-4]?\d([.,]\d+)? ?%|.*e-"  # a share below a half


def question(table: pd.DataFrame, file: str, key: str, found: Sequence[str], *others: str) -> UserError:
    """Return the error that asks which of the columns that were found has the role of `key`."""
    choices = [_choice(table, key, name) for name in found[:MOST_LISTED]]
    return _error(table, file, key, found, [*choices, *others])


def label_question(table: pd.DataFrame, file: str, found: Mapping[str, Contents]) -> UserError:
    """Return the error that asks where the labels are, with each way in which the columns could be read."""
    shares = [name for name in found if are_shares(table[name])]
    # A confidence is never below a half, so as a share it would give one class.
    found = {
        n: cells for n, cells in found.items() if n not in shares or cells.filled.str.match(MINORITY).any()
    }
    choices = []
    if len(raters := [name for name in found if are_raters([name])]) > 1:
        choices.append(f"{_choice(table, 'votes', *raters)} for annotators' votes")
    for name, cells in list(found.items())[:MOST_LISTED]:
        if name in shares:
            choices.append(f"{_choice(table, 'votes', name)} for raters' shares")
        else:
            choices.append(_choice(table, "label", name))
            choices += [f"{_choice(table, 'votes', name)} for annotators' votes"] * cells.has_lists
    if len(flags := flag_columns(table[list(found)])) > 1:
        choices.append(f"{_choice(table, 'labels', *flags)} for several labels a post")
    return _error(table, file, "label", list(found), choices)


def _choice(table: pd.DataFrame, key: str, *names: str) -> str:
    places = ", ".join(str(place_to_type(name, list(table))) for name in names)
    return f"`{key}: [{places}]`" if names[1:] else f"`{key}: {places}`"


def _error(table: pd.DataFrame, file: str, key: str, found: Sequence[str], choices: list[str]) -> UserError:
    if not found:
        return UserError(
            f"{file} has no column that looks like the {key}. Its columns are: {join_names(table)}.\n"
            f"Name the right one with `{key}: NAME`, or add one."
        )
    has = "several columns that could hold" if found[1:] else "a column that may hold"
    return UserError(f"{file} has {has} the {key}: {join_names(found)}.\nChoose with {' or '.join(choices)}.")

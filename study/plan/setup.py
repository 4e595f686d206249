"""From a request to its spec. The recipe is fitted to the table, which is then not read again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from study.data.columns.roles import label_keys, roles_of
from study.data.limits import TEST_SHARE
from study.data.names import split_named
from study.data.reading import RawSplits, read_splits
from study.data.tables.table import read_table
from study.recipe.default import default_recipe
from study.recipe.facts import TableFacts
from study.spec import Spec
from study.spec.request import Request


class Setup(NamedTuple):
    spec: Spec
    readings: Mapping[str, RawSplits] = {}  # of the tasks that have been read so far

    def reading(self, task: str) -> RawSplits:
        return self.readings.get(task) or read_splits(self.spec.tasks[task])


def set_up(request: Request) -> Setup:
    if not request.wants_recipe:
        return Setup(request.spec())
    if request.is_table:
        return with_recipe(*_with_columns(request))
    return with_recipe(request, read_splits(next(iter(request.outline().tasks.values()))))


def with_recipe(request: Request, reading: RawSplits) -> Setup:
    from study.members.neural.hardware import pick_device

    outline = request.outline()
    has_gpu = pick_device(outline.device).type != "cpu"
    spec = request.spec(default_recipe(outline, TableFacts.of(reading), has_gpu))
    return Setup(spec, {next(iter(outline.tasks)): reading})


def _with_columns(request: Request) -> tuple[Request, RawSplits]:
    """Write the detected columns into the request, and a share for test unless the table has its own."""
    [(name, stated)], file = request.outline().tasks.items(), request.path.name
    table = read_table(request.path, stated)
    roles = roles_of(table, file, stated)
    keys: dict[str, Any] = {"text": list(roles.text) if roles.text[1:] else roles.text[0]}
    if roles.label:
        keys |= label_keys(table, file, stated.model_copy(update={"label": roles.label}), ())
    keys |= {key: list(columns) for key in ("labels", "votes", "counts") if (columns := getattr(roles, key))}
    keys |= {key: column for key in ("annotator", "group", "split") if (column := getattr(roles, key))}
    if not stated.test and not (roles.split and "test" in map(split_named, table[roles.split].unique())):
        keys["test_share"] = TEST_SHARE
    request = replace(
        request, blocks=request.blocks | {"tasks": {name: request.blocks["tasks"][name] | keys}}
    )
    return request, read_splits(request.outline().tasks[name], tables={request.path.resolve(): table})

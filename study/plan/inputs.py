"""All that a study reads from outside the store, fetched and checked before any member starts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from study.core.errors import UserError
from study.core.terminal import err
from study.data.columns.posts import post_columns, posts_in
from study.data.load import load_task, prepare
from study.data.settings import Source
from study.data.splits.history import History
from study.data.tables.table import read_table
from study.data.task import TaskData
from study.members.kinds import KINDS
from study.members.rows import Profile
from study.plan.setup import Setup
from study.spec import Spec, Task


@dataclass(frozen=True)
class Inputs:
    data: TaskData
    profiles: dict[str, Profile]  # by family
    unlabelled: tuple[str, ...] = ()
    location: str = ""  # in the store, once they are recorded: a run's id and a path in its artifacts


def read_inputs(spec: Spec, tables: Mapping[str, TaskData]) -> dict[str, Inputs]:
    """Read each task's inputs. Rows come first, as they fail sooner than an encoder downloads."""
    unlabelled = {
        name: _unlabelled(spec.tasks[name], data) if spec.distill else () for name, data in tables.items()
    }
    return {name: inputs_of(spec, name, data, unlabelled[name]) for name, data in tables.items()}


def read_rows(setup: Setup, task: str, history: History | None = None) -> TaskData:
    spec = setup.spec
    data = prepare(setup.reading(task), spec.tasks[task], history)
    for block in filter(None, (spec.operating_point, spec.passages, spec.analysis)):
        if problem := block.mismatch(data.labels):  # type: ignore[attr-defined]
            raise UserError(f"{task}: {problem}")
    harmless = spec.harmless(data)
    if passes := [rule.term for rule in data.rules if rule.term and rule.label and rule.label == harmless]:
        raise UserError(
            f'rules: the term "{passes[0]:.60}" gives "{harmless}", so any post would pass by adding it. '
            "Name whole posts, or send the term to review."
        )
    return data


def inputs_of(spec: Spec, task: str, data: TaskData, unlabelled: tuple[str, ...] = ()) -> Inputs:
    """Check the device, and fetch and check what each family needs for these rows."""
    if spec.launcher.device not in ("auto", "cpu"):
        from study.members.neural.hardware import pick_device

        pick_device(spec.launcher.device)
    if problem := next(_unsuited(spec, task, data), None):
        raise UserError(problem)
    return Inputs(data, _profile(spec, task, data), unlabelled)


def _unsuited(spec: Spec, task: str, data: TaskData) -> Iterator[str]:
    if (metric := spec.tasks[task].metric) not in data.target.metrics:
        yield f"metric: {metric} is for several labels. Choose from: {', '.join(data.target.metrics)}."
    if data.target.multilabel and spec.aggregations:
        yield "aggregations: an aggregator can't learn several labels. Remove it."
    for name, family in spec.tasks[task].families.items():
        kind, fix = KINDS[family.kind], "Remove the family, or give it another `kind`."
        if data.target.multilabel and not kind.supports_multilabel:
            yield f"families.{name}: a {family.kind} member can't learn several labels. {fix}"
        if len(data.text_columns) > 1 and not kind.takes_pairs:
            yield f"families.{name}: a {family.kind} member can't read pairs. {fix}"


def _unlabelled(task: Task, data: TaskData) -> tuple[str, ...]:
    part = task.unlabelled
    if not part or not part.path:
        return tuple(load_task(Source(dataset=part.dataset)).texts("train")) if part else ()
    table = read_table(part.path, part)
    for note in table.attrs["notes"]:
        err.print(note)
    columns = post_columns(table, part.text, part.path.name, data.text_columns, data.columns)
    return tuple(text for text in posts_in(table, columns) if text.strip())


def _profile(spec: Spec, task: str, data: TaskData) -> dict[str, Profile]:
    profiles = {}
    for name, family in spec.tasks[task].families.items():
        if spec.search and name in spec.search.family:
            lengths = spec.search.extremes("max_length")  # the encoder must cope with the longest
            family = family.changed({"max_length": max(*lengths, family.window)}) if lengths else family
        cuts = spec.search.cuts(family) if spec.search and name in spec.search.family else []
        try:
            for variant in (*cuts, family):
                profiles[name] = KINDS[family.kind].profile(variant, data.texts("train"))
        except UserError as error:
            raise UserError(f"families.{name}: {error}") from None
    return profiles

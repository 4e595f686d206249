"""All that a study reads from outside the store, fetched and checked before any member starts."""

from dataclasses import dataclass

from study.data.load import load_task
from study.data.task import TaskData
from study.errors import UserError
from study.members import KINDS
from study.members.rows import Survey
from study.spec import Spec


@dataclass(frozen=True)
class Inputs:
    data: TaskData
    surveys: dict[str, Survey]  # by family


def read_inputs(spec: Spec) -> dict[str, Inputs]:
    """Each task's inputs. The tables come first, as they fail sooner than an encoder downloads."""
    tables = {name: load_task(task) for name, task in spec.tasks.items()}
    if spec.launcher.device not in ("auto", "cpu"):
        from study.members.hardware import pick_device

        pick_device(spec.launcher.device)
    return {name: Inputs(data, _survey(spec, name, data)) for name, data in tables.items()}


def _survey(spec: Spec, task: str, data: TaskData) -> dict[str, Survey]:
    surveys = {}
    for name, family in spec.tasks[task].families.items():
        if spec.search and name in spec.search.family:
            lengths = spec.search.extremes("max_length")  # the encoder must cope with the longest
            family = max([family, *(family.changed({"max_length": n}) for n in lengths)], key=_max_length)
        try:
            surveys[name] = KINDS[family.kind].survey(family, data.texts("train"))
        except UserError as error:
            raise UserError(f"families.{name}: {error}") from None
    return surveys


def _max_length(family: object) -> int:
    return getattr(family, "max_length", 0)

"""What the user asks for, which may leave the families to the default recipe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from study.core.metrics import Metric
from study.data.settings import Source
from study.spec.load import apply_overrides, build_spec, read_blocks
from study.spec.model import ON_ALL_OF_TRAIN, Spec, Task

OUTLINE_KEYS = ("name", "metric", "time", "tasks", "launcher")


class Outline(NamedTuple):
    """The part of a request that the recipe is fitted to."""

    metric: Metric
    tasks: dict[str, Task]
    device: str
    allows_folds: bool


@dataclass(frozen=True)
class Request:
    blocks: dict[str, Any]
    path: Path  # of the file that they stand for
    overrides: Sequence[str] = ()
    tasks: Sequence[str] = ()  # those that are picked, if not all
    is_table: bool = False

    @classmethod
    def from_file(cls, path: Path, overrides: Sequence[str] = (), tasks: Sequence[str] = ()) -> Self:
        return cls(read_blocks(path), path, overrides, tasks)

    @classmethod
    def for_table(cls, path: Path, overrides: Sequence[str] = (), tasks: Sequence[str] = ()) -> Self:
        """Make the request for a bare table, whose overrides may name a task's key alone."""
        name = re.sub(r"\W+", "-", path.stem).strip("-")[:60] or "posts"
        blocks = {
            "name": name,
            "tasks": {name: {"train": str(path.resolve())}},
            "export": {"alias": "champion"},
        }
        own = [
            f"tasks.{name}.{override}" if override.partition("=")[0] in Source.model_fields else override
            for override in overrides
        ]
        return cls(blocks, path, own, tasks, is_table=True)

    @property
    def wants_recipe(self) -> bool:
        has_time = apply_overrides(self.blocks, self.overrides).get("time")
        return self.is_table or ("families" not in self.blocks and bool(has_time))

    def outline(self) -> Outline:
        stated = apply_overrides(self.blocks, self.overrides)
        blocks = {"metric": "macro_f1", "families": {}} | {
            key: stated[key] for key in OUTLINE_KEYS if key in stated
        }
        if isinstance(tasks := blocks.get("tasks"), dict):  # their own settings are for families yet to come
            blocks["tasks"] = {name: _without_families(task) for name, task in tasks.items()}
        spec = build_spec(blocks, self.path, tasks=self.tasks, needs_families=False)
        return Outline(
            spec.metric, spec.tasks, spec.launcher.device, not any(map(stated.get, ON_ALL_OF_TRAIN))
        )

    def spec(self, recipe: dict[str, Any] | None = None) -> Spec:
        """Build the spec, with the recipe wherever the request is silent."""
        if not recipe:
            return build_spec(self.blocks, self.path, self.overrides, self.tasks)
        if apply_overrides(self.blocks, self.overrides).get("export") is None:  # it says how, and not whether
            recipe = {key: block for key, block in recipe.items() if key != "export"}
        own = {key: self.blocks[key] for key in ("search", "combiners") if key in self.blocks}
        blocks = apply_overrides(_merged(recipe, self.blocks) | own, self.overrides)
        if isinstance(families := blocks["families"], dict):
            blocks["families"] = families = {
                name: each for name, each in families.items() if each is not None
            }
            if blocks["search"] == recipe["search"] and recipe["search"]["family"] not in families:
                del blocks["search"]
        return build_spec(blocks, self.path, tasks=self.tasks)


def _merged(under: Any, over: Any) -> Any:
    if not isinstance(under, dict) or not isinstance(over, dict):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _without_families(task: Any) -> Any:
    return (
        {key: value for key, value in task.items() if key != "families"} if isinstance(task, dict) else task
    )

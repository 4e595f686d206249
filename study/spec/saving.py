"""Writing a spec back as YAML that a person can edit."""

from pathlib import Path
from typing import Any

import yaml

from study.core.errors import UserError
from study.spec.model import Spec


def to_yaml(spec: Spec) -> str:
    """Dump only the keys that were set. A task repeats nothing that it inherits, or an edit would miss it."""
    blocks = spec.model_dump(mode="json", exclude_unset=True)
    blocks = {key: value for key, value in blocks.items() if value is not None}
    for task in blocks["tasks"].values():
        for name, family in task.pop("families").items():
            if changes := _changes(family, blocks["families"][name]):
                task.setdefault("families", {})[name] = changes
        if task.get("metric") == spec.metric:
            del task["metric"]
    return yaml.safe_dump(blocks, sort_keys=False, allow_unicode=True)


def save_spec(spec: Spec, path: Path) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(to_yaml(spec))
    except OSError as error:
        raise UserError(f"{path} can't be written: {error.strerror}. Name a new file.") from None


def _changes(block: dict[str, Any], inherited: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if key not in inherited or inherited[key] != value}

"""What SPEC may name: a YAML file, a shipped study, or a bare table. Importing this is cheap."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from study.core.errors import UserError

if TYPE_CHECKING:
    from study.plan.setup import Setup

SHIPPED = Path(__file__).parent / "specs"


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def is_table(name: str) -> bool:
    """Return whether SPEC names a table. A folder does, unless it is named after a shipped study."""
    path = Path(name).expanduser()
    if path.is_dir():
        return bool(name) and name not in shipped_studies()
    return path.is_file() and path.suffix.lower() not in (".yaml", ".yml")


def resolve(name: str, overrides: Sequence[str] = (), tasks: Sequence[str] = ()) -> "Setup":
    from study.plan.setup import set_up
    from study.spec.request import Request

    path = Path(name).expanduser()
    if is_table(name):
        return set_up(Request.for_table(path, overrides, tasks))
    path = path if path.is_file() else shipped_studies().get(name) or _missing(path)
    return set_up(Request.from_file(path, overrides, tasks))


def _missing(path: Path) -> Path:
    lines = [f"There is no spec or table at {path.resolve()}."]
    if "MLFLOW_RUN_ID" in os.environ and not path.is_absolute():
        lines.append(
            "Under `mlflow run`, a relative path starts at the project's folder: give an absolute one."
        )
    raise UserError("\n".join([*lines, f"The shipped studies are: {', '.join(shipped_studies())}."]))

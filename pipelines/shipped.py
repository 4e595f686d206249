"""What SPEC may name: a YAML file or a shipped study."""

import os
from collections.abc import Sequence
from pathlib import Path

from study.errors import UserError
from study.spec import Spec, load_spec

SHIPPED = Path(__file__).parent / "specs"


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def resolve_spec(name: str, overrides: Sequence[str] = (), tasks: Sequence[str] = ()) -> Spec:
    path = Path(name).expanduser()
    if not path.is_file():
        path = shipped_studies().get(name) or _missing(path)
    return load_spec(path, overrides, tasks)


def _missing(path: Path) -> Path:
    lines = [f"There is no spec file at {path.resolve()}."]
    if "MLFLOW_RUN_ID" in os.environ and not path.is_absolute():
        lines.append("Under `mlflow run`, a relative path starts at the project's folder: give an absolute one.")
    raise UserError("\n".join([*lines, f"The shipped studies are: {', '.join(shipped_studies())}."]))

"""The flags that stand in for a task's keys, in the commands that take no spec."""

from typing import Any

from pydantic import ValidationError

from study.core.errors import UserError
from study.data.settings import NULLABLE, Columns


def columns_from(options: dict[str, Any]) -> Columns:
    given = {key: value for key, value in options.items() if value is not None}
    try:
        return Columns.model_validate(given | {key: None for key in NULLABLE if given.get(key) == "null"})
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        raise UserError(f"--{flag}: {problem['msg'].removeprefix('Value error, ')}") from None

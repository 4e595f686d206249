"""The flags that stand in for a task's keys, in the commands that take no spec."""

from typing import Any

from pydantic import ValidationError

from study.core.errors import UserError
from study.data.settings import Columns


def columns_from(options: dict[str, Any]) -> Columns:
    try:
        return Columns.model_validate({key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        raise UserError(f"--{flag}: {problem['msg'].removeprefix('Value error, ')}") from None

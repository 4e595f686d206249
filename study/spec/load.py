"""From what the user typed to a validated spec, or to a message that says what to change."""

import difflib
from collections.abc import Sequence
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from study.core.errors import UserError
from study.core.terminal import err
from study.members.kinds import KINDS
from study.spec.limits import DEEPEST, LARGEST, LimitError, check_blocks, check_spec
from study.spec.model import Spec
from study.spec.parsing import parse

MOST_ERRORS = 6


def load_spec(path: Path, overrides: Sequence[str] = (), tasks: Sequence[str] = ()) -> Spec:
    """Read a YAML spec, apply `key.path=value` overrides, and keep only `tasks`, if any are named."""
    return build_spec(read_blocks(path), path, overrides, tasks)


def build_spec(
    blocks: dict[str, Any],
    path: Path,
    overrides: Sequence[str] = (),
    tasks: Sequence[str] = (),
    needs_families: bool = True,
) -> Spec:
    """Validate blocks that stand for the file at `path`, as `load_spec` does."""
    blocks = apply_overrides(blocks, overrides)
    try:
        check_blocks(blocks)
        spec = Spec.model_validate(blocks, context=path.resolve().parent)
        check_spec(spec)
    except LimitError as error:
        raise UserError(f"{path.name}: {error}") from None
    except ValidationError as error:
        raise UserError(_explain(path, error)) from None
    if needs_families and not spec.families:
        raise UserError(f"{path.name}: families: a spec needs at least one. Add one.")
    for name in tasks:
        if name not in spec.tasks:
            raise UserError(f'{path.name} has no task "{name}". Its tasks are: {", ".join(spec.tasks)}.')
    picked = {name: spec.tasks[name] for name in tasks or spec.tasks}
    if spec.time and len(picked) > 1:
        raise UserError(
            f"{path.name}: `time` plans one task. Pick one with --task, from: {', '.join(picked)}."
        )
    task_blocks = {name: task for name, task in blocks["tasks"].items() if name in picked}
    _warn_of_shadowed_overrides(task_blocks, overrides)
    return spec.model_copy(update={"tasks": picked})


def apply_overrides(blocks: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    return reduce(_apply_override, overrides, blocks)


def read_blocks(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST:
            raise UserError(f"{path} is over {LARGEST:,} bytes. If it is a spec, split it into several.")
        with path.open("rb") as file:
            blocks = parse(file)
    except LimitError as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"{path} can't be read: {error.strerror}.") from None
    except yaml.reader.ReaderError as error:
        raise UserError(f"{path} is not UTF-8 text (byte {error.position}). Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(blocks, dict):
        raise UserError(f"{path} is not a spec. A spec is a YAML mapping with `tasks` and `families`.")
    return {"name": path.stem} | blocks


def _apply_override(blocks: dict[str, Any], override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    if not equals or not key:
        raise UserError(f'--set needs key.path=value, such as families.bert.members=5, but got "{override}".')
    keys = key.strip().split(".")
    if len(keys) > DEEPEST:
        raise UserError(f"--set {key:.60}: the key is over {DEEPEST} levels deep. Check its dots.")
    try:
        return _set_nested(blocks, keys, parse(text, keys[-1]))
    except LimitError as error:
        raise UserError(f"--set {key}: {error}") from None
    except yaml.YAMLError as error:
        raise UserError(f"--set {key}: the value is not valid YAML: {error}") from None


def _warn_of_shadowed_overrides(tasks: dict[str, Any], overrides: Sequence[str]) -> None:
    """Warn where a task's own setting wins over one that was just typed for the whole study."""
    keys = [override.partition("=")[0].strip() for override in overrides]
    for key, (name, task) in product(keys, tasks.items()):
        match key.split("."):
            case ["metric"]:
                is_shadowed = "metric" in task
            case ["families", family, setting]:
                is_shadowed = setting in task.get("families", {}).get(family, {})
            case _:
                is_shadowed = False
        if is_shadowed and f"tasks.{name}.{key}" not in keys:
            err.print(f"Warning: {name} keeps its own {key}. To change that too, --set tasks.{name}.{key}.")


def _set_nested(block: object, keys: list[str], value: object) -> dict[str, Any]:
    """Return a copy with one key set. YAML anchors share blocks, and an override must reach only one."""
    block = block if isinstance(block, dict) else {}
    return block | {keys[0]: _set_nested(block.get(keys[0]), keys[1:], value) if keys[1:] else value}


def _explain(path: Path, error: ValidationError) -> str:
    problems: dict[tuple[object, ...], str] = {}
    for problem in error.errors():
        place = problem["loc"]
        inherited = place[:1] == ("tasks",) and place[2:] and (place[2:], problem["msg"]) in problems
        if not inherited:  # a task repeats each mistake in what the study hands down to it
            key = ".".join(str(part) for part in place if part != "[key]")
            problems[place, problem["msg"]] = f"{key}: {_advice(problem)}".removeprefix(": ")
    return "\n".join(f"{path.name}: {line}" for line in list(problems.values())[:MOST_ERRORS])


def _advice(problem: ErrorDetails) -> str:
    match problem["type"]:
        case "extra_forbidden":
            keys = _keys_at(problem["loc"][:-1])
            close = difflib.get_close_matches(str(problem["loc"][-1]), set(keys) - {problem["loc"][-1]}, 1)
            advice = f'Did you mean "{close[0]}"?' if close else _alternatives(problem, keys)
            return f"unknown key. {advice}"
        case "missing":
            return "this key is required. Add it."
        case "value_error":
            return problem["msg"].removeprefix("Value error, ")
        case "string_pattern_mismatch" if problem["loc"][-1] == "[key]":
            return "a name may hold only letters, digits, _ and -."
        case _:
            return f"{problem['msg']}, but got {problem['input']!r:.80}."


def _alternatives(problem: ErrorDetails, keys: list[str]) -> str:
    if problem["loc"][-1] in keys:
        return "It belongs to another kind of family. Remove it."
    return f"The keys here are: {', '.join(keys)}."


def _keys_at(place: tuple[int | str, ...]) -> list[str]:
    """Return the keys that the block at this place in a spec may have."""
    if place[-2:-1] == ("families",):
        return list({key: 0 for kind in KINDS.values() for key in (*kind.family_type.model_fields, "preset")})
    block: type[BaseModel] = Spec
    for part in place:
        if part in block.model_fields:
            block = _block_in(block.model_fields[str(part)].annotation) or block
    return list(block.model_fields)


def _block_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_block_in, get_args(annotation))), None)

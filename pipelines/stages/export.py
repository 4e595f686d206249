"""The `export` stage."""

from pathlib import Path

from pipelines.command import open_command
from study.core.errors import UserError
from study.plan.setup import Setup
from study.spec.model import STUDENT, checked_alias
from study.tracking.publishing import publish


def export(
    setup: Setup,
    system: str | None = None,
    alias: str | None = None,
    folder: Path | None = None,
    int8: bool = False,
    onnx: bool = False,
) -> None:
    """The flags win over the spec. The alias moves whatever the evidence, unless only files are wanted."""
    stated = setup.spec.exporting
    only_wants_files = (folder or int8 or onnx) and not (system or alias)
    try:
        alias = alias and checked_alias(alias)
    except ValueError as error:
        raise UserError(str(error)) from None
    wanted = system or stated.system
    changes = {
        "system": wanted,
        "alias": alias or (STUDENT if wanted == STUDENT else stated.alias),
        "int8": int8 or stated.int8,
        "onnx": onnx or stated.onnx,
        "max_latency": None if wanted else stated.max_latency,
        "promote": stated.promote if only_wants_files else "always",
    }
    spec = setup.spec.model_copy(update={"export": (settings := stated.model_copy(update=changes))})
    with open_command(Setup(spec), "export", reads_inputs=False) as command:
        publish(command, settings, folder, insists=system not in (None, STUDENT))

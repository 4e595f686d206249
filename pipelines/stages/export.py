"""The `export` stage."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.command import open_command
from study.analysis.task import analyze_task
from study.core.errors import UserError
from study.core.terminal import out
from study.export.checkpoint import write_checkpoint
from study.export.checkpoint_card import cost
from study.export.singles import Single, set_aside
from study.plan.setup import Setup
from study.report.sections.closing import cost_line
from study.run import analyze_stored
from study.spec.model import STUDENT, checked_alias
from study.store.evidence import gather
from study.store.scratch import using_scratch
from study.tracking.publishing import publish


def export(
    setup: Setup,
    system: str | None = None,
    alias: str | None = None,
    folder: Path | None = None,
    int8: bool = False,
    onnx: bool = False,
    hf: bool = False,
) -> None:
    """Register a system. The flags win over the spec, and the alias moves unless only files are wanted."""
    if hf:
        if system or alias or int8 or onnx or not folder:
            raise UserError(
                "--hf picks its own model and only writes files. Give it --out FOLDER, and no other flag."
            )
        _checkpoints(setup, folder)
        return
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
        study = analyze_stored(command)
        for line in filter(None, (cost_line(each.results) for each in study.analyses.values())):
            out.print(line)
        publish(study, settings, folder, even_if_collapsed=system not in (None, STUDENT))


def _checkpoints(setup: Setup, folder: Path) -> None:
    """Write each task's best fine-tune as a Hugging Face checkpoint. Nothing is registered."""
    with open_command(setup, "export", reads_inputs=False) as command:
        for plan in command.plans():
            with using_scratch(command.run_id), TemporaryDirectory() as scratch:
                evidence = gather(command.store, plan)
                analysis = analyze_task(plan.spec, plan.name, evidence)
                set_aside(command.store, plan, evidence, analysis, source := Path(scratch))
                single = Single.read(source)
                scores = write_checkpoint(source, single, folder / plan.name, plan.spec.launcher.device)
            passed = (f"Better on dev, but left out: {reason}" for reason in single.passed_over)
            out.print(
                "\n  ".join(
                    [f"{plan.name}: the checkpoint is {single.title}.", *passed, *cost(single, scores)]
                )
            )
            out.print(f"Checkpoint: {folder.resolve() / plan.name}")

"""The estimator's models in MLflow's format and registry. Each of these runs in a subprocess."""

from pathlib import Path
from tempfile import TemporaryDirectory

from study.core.errors import UserError
from study.core.files import copy_contents
from study.core.terminal import err
from study.estimator.names import respelt
from study.export.checking import check_conversion, made_up
from study.export.converting import write_onnx
from study.serving.ensemble import Ensemble
from study.serving.saved import put_model

REFUSAL = "refusal.txt"  # in place of a single fine-tune


def save(source: Path, card: str, target: Path, onnx: bool) -> None:
    from study.tracking.models import save_model

    folder, ensemble = source, Ensemble(source, "cpu")
    manifest = ensemble.manifest
    with TemporaryDirectory() as scratch:
        if onnx and manifest.runtime != "onnx":
            write_onnx(source, folder := Path(scratch, "onnx"))
            check_conversion(ensemble := Ensemble(folder), source, made_up(manifest))
        columns = manifest.answer_columns(ensemble.system)
        save_model(Path(scratch, "model"), folder, columns, ensemble.needs, card)
        put_model(Path(scratch, "model"), target)


def save_checkpoint(source: Path, classes: list[object], target: Path, device: str) -> None:
    from study.export.checkpoint import write_checkpoint
    from study.export.checkpoint_card import cost
    from study.export.singles import Single

    if (source / REFUSAL).exists():
        raise UserError((source / REFUSAL).read_text("utf-8"))
    single = Single.read(source)
    single.labels = respelt(single.labels, classes)
    scores = write_checkpoint(source, single, target, device)
    err.print(" ".join([f"The checkpoint is {single.title}.", *cost(single, scores)]))


def download(name: str, tracking: str | None, target: Path) -> None:
    from study.tracking.models import model_folder

    with model_folder(name, tracking) as folder:
        copy_contents(folder, target)

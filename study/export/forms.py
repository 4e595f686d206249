"""The forms in which a system's weights can be exported."""

from pathlib import Path
from typing import NamedTuple

from study.export.converting import write_onnx
from study.export.quantizing import write_int8
from study.spec.model import Export


class Form(NamedTuple):
    onnx: bool = False
    int8: bool = False

    def of(self, bundle: Path) -> Path:
        """Return the bundle in this form: itself, or a converted copy beside it that lasts as long."""
        copy = bundle.with_name(f"onnx-{self.onnx}-int8-{self.int8}") / bundle.name
        if self.onnx:
            write_onnx(bundle, copy, self.int8)
        elif self.int8:
            write_int8(bundle, copy)
        return copy if self.onnx or self.int8 else bundle


def forms_for(settings: Export) -> list[Form]:
    """List the forms to try, smallest first."""
    if settings.chooses_form:
        return [Form(onnx=True, int8=True), Form(onnx=True), Form()]
    if settings.int8 and settings.onnx is None:  # int8 is far slower on torch
        return [Form(onnx=True, int8=True), Form(int8=True)]
    return [Form(bool(settings.onnx), bool(settings.int8))]

"""Finding the families that an ONNX model can't hold, from settings and configurations alone."""

from collections.abc import Mapping
from pathlib import Path

from study.core.errors import UserError
from study.members.base import TRUNK, Family
from study.members.kinds import KINDS, described_member, exporter_for
from study.serving.ensemble import Manifest, bag_folder, weights_folder
from study.spec.model import STUDENT, Spec


def check_spec(spec: Spec, task: str) -> None:
    """Refuse, before any training, an ONNX export that could come to use a family that it can't hold."""
    if not spec.export or not spec.export.onnx:
        return
    families, scope = spec.tasks[task].families, (spec.export.system or "all").partition("/")[0]
    names = (
        families if scope == "all" else [f for name in scope.split("+") for f in spec.families_under(name)]
    )
    used = {name: families[name] for name in names if name in families}
    if spec.distill:
        used[STUDENT] = spec.distill.student(families[spec.distill.family])
    check_covered(used)


def uncovered(folder: Path) -> dict[str, str]:
    """Return why ONNX can't hold each such family of a saved ensemble, without asking the hub."""
    reasons = {}
    for name, [first, *_] in Manifest.read(folder).members.items():
        own, trunk = weights_folder(folder, name, first), bag_folder(folder, name) / TRUNK
        reasons[name] = _onnx_error(described_member(own).family, trunk if trunk.is_dir() else own)
    return {name: reason for name, reason in reasons.items() if reason}


def check_covered(families: Mapping[str, Family]) -> None:
    raise_for_uncovered({name: _onnx_error(family) for name, family in families.items()})


def _onnx_error(family: Family, saved: Path | None = None) -> str | None:
    if KINDS[family.kind].light_needs is None:
        return f"its kind is {family.kind}, which has no ONNX form."
    return exporter_for(family).onnx_error(family, saved)


def raise_for_uncovered(reasons: Mapping[str, str | None]) -> None:
    if lines := [f"  {name}: {reason}" for name, reason in reasons.items() if reason]:
        fix = "Export without ONNX, remove these families, or name a system that doesn't use them."
        raise UserError("\n".join(["An ONNX export can't hold these families.", *lines, fix]))

"""What a light model can't hold, found from settings and configurations alone."""

from collections.abc import Mapping
from pathlib import Path

from study.core.errors import UserError
from study.export.onnx.architectures import ARCHITECTURES
from study.members.base import TRUNK, Family
from study.members.kinds import described_member
from study.members.transformer.member import EncoderFamily
from study.serving.ensemble import Manifest, bag_folder, weights_folder
from study.serving.light.runtime import LIGHT_KINDS
from study.spec.model import STUDENT, Spec


def check_spec(spec: Spec, task: str) -> None:
    """Before any training: the families that the spec's export could come to use."""
    if not spec.export or not spec.export.onnx:
        return
    families, scope = spec.tasks[task].families, (spec.export.system or "all").partition("/")[0]
    names = (
        families if scope == "all" else [f for name in scope.split("+") for f in spec.families_under(name)]
    )
    used = {name: families[name] for name in names if name in families}
    check_covered(
        used | ({STUDENT: spec.distill.student(families[spec.distill.family])} if spec.distill else {})
    )


def check_saved(folder: Path) -> None:
    """By the encoders that a saved ensemble holds, so that it needs no hub."""
    families = {}
    for name, [first, *_] in Manifest.read(folder).members.items():
        own, trunk = weights_folder(folder, name, first), bag_folder(folder, name) / TRUNK
        local = {"encoder": str(trunk if trunk.is_dir() else own), "revision": None}
        families[name] = described_member(own).family.model_copy(update=local)
    check_covered(families)


def check_covered(families: Mapping[str, Family]) -> None:
    if gaps := [f"  {name}: {gap}" for name, family in families.items() if (gap := _gap(family))]:
        fix = "Export without ONNX, remove these families, or name a system that doesn't use them."
        raise UserError("\n".join(["An ONNX export can't hold these families.", *gaps, fix]))


def _gap(family: Family) -> str | None:
    if family.kind not in LIGHT_KINDS:
        return f"its kind is {family.kind}, which is none of {', '.join(LIGHT_KINDS)}."
    if not isinstance(family, EncoderFamily):
        return None
    from study.members.transformer.encoders import config_of

    config = config_of(family.encoder, family.revision)
    if config.model_type not in ARCHITECTURES:
        return f"its encoder is a {config.model_type} model, which is none of {', '.join(ARCHITECTURES)}."
    usual = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}
    for name, value in (usual | {"is_decoder": False}).items():
        if (found := getattr(config, name, value)) != value:
            return f"its encoder's {name} is {found}, where only {value} is covered."
    return None

"""The file that carries one finished member between stores: a zip of its description and probabilities."""

import io
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from study.core.errors import UserError
from study.core.metrics import Floats
from study.plan.job import Job

FORMAT = 1
SUFFIX, HEADER = ".npz", "member.json"
UNIX = 3  # a zip entry names the system that wrote it
CURVE = r"^(kept_)?holdout_[a-z0-9_]{1,50}$"

Curve = Annotated[str, Field(pattern=CURVE)]
Step = Annotated[int, Field(ge=0, lt=2**63)]


class DamagedError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged, or `study pack` did not write it. Copy or pack it again.")


class Summary(BaseModel):
    """The metrics of a run that are packed. Timings are not, as they describe another machine."""

    scores: dict[str, FiniteFloat] = {}  # on dev
    steps: dict[str, int] = {}  # at which its training stopped, and whose weights it kept

    @staticmethod
    def among(metrics: Mapping[str, float]) -> "Summary":
        return Summary(
            scores={name: metrics[name] for name in sorted(metrics) if name.startswith("dev_")},
            steps={name: round(metrics[name]) for name in ("steps", "kept_step") if name in metrics},
        )


class Header(Summary):
    """A packed member's description. The key decides where it belongs, and the rest explains a mismatch."""

    format: int = FORMAT
    key: str
    task: str
    family: str
    title: str
    rows: str  # their hash
    encoder: str | None  # its name on the hub
    revision: str
    settings: dict[str, Any]
    seeds: dict[str, int]
    curves: dict[Curve, dict[Step, FiniteFloat]] = {}  # its scores on the hold-out, by metric and step

    @classmethod
    def of(cls, job: Job) -> "Header":
        return cls(
            key=job.key,
            task=job.task,
            family=job.family_name,
            title=job.title,
            rows=job.data,
            encoder=job.family.hub_name,
            revision=job.revision,
            settings=job.family.identity(),
            seeds=job.seeds._asdict(),
        )


@dataclass(frozen=True)
class Packed:
    path: Path
    header: Header
    arrays: dict[str, Floats]

    def write(self) -> None:
        """Write the zip with no date or compression, so that a member is the same bytes on every machine."""
        fields = self.header.model_dump() | {"arrays": sorted(self.arrays)}  # so that a lost one is missed
        entries = {HEADER: json.dumps(fields, indent=1, sort_keys=True).encode()}
        for name in sorted(self.arrays):
            np.save(content := io.BytesIO(), np.ascontiguousarray(self.arrays[name]), allow_pickle=False)
            entries[f"{name}.npy"] = content.getvalue()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(draft := self.path.with_suffix(".part"), "w") as archive:
            for name, entry in entries.items():
                info = ZipInfo(name)
                info.create_system = UNIX
                archive.writestr(info, entry)
        draft.replace(self.path)

    @classmethod
    def read(cls, path: Path) -> "Packed":
        try:
            with ZipFile(path) as archive:
                fields = json.loads(archive.read(HEADER))
                if fields["format"] > FORMAT:
                    raise UserError(f"{path} is from a later release. Upgrade to read it.")
                arrays = {
                    name: np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
                    for name in fields["arrays"]
                }
            if all(np.isfinite(values).all() for values in arrays.values()):
                return cls(path, Header.model_validate(fields), arrays)
        except PermissionError as error:
            raise UserError(f"{path} can't be read: {error.strerror}.") from None
        except (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError):
            pass
        raise DamagedError(path)

"""A logistic head on a frozen encoder: on the mean of its last states, and of its upper half's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load_file, save_file

from study.core.errors import UserError
from study.core.finite import check_finite
from study.core.hashing import digest
from study.core.metrics import Floats
from study.members.base import TRUNK, Family
from study.members.costs import Cost, Workload
from study.members.learning import nested_parts
from study.members.rows import Log, Outputs, Profile, Rows, Seeds
from study.members.transformer.architectures import onnx_error
from study.members.transformer.base import HEAD, EncoderMember
from study.members.transformer.costs import EncoderCosts
from study.members.transformer.settings import EncoderFamily, FrozenFamily
from study.members.transformer.shards import shared_shards
from study.text import normalize
from study.text.passages import Passages

if TYPE_CHECKING:
    from study.members.transformer.trunk import Trunk

HEAD_BYTES = 1_000_000  # roughly
PER_HEAD_WEIGHT = 1e-8  # seconds, for each row
INT8_TIME = {2: 0.75, 4: 0.5}  # against a pass whose numbers have so many bytes
CURVE_STRENGTH = 12.0  # scikit-learn's C, for the learning curve's heads
SHARD = 256  # posts in a file of states


class Frozen(EncoderMember[FrozenFamily]):
    family_type = FrozenFamily
    takes_soft_labels = True
    _shared: dict[str, Floats] | None = None  # by post

    @classmethod
    def profile(cls, family: FrozenFamily, texts: Sequence[str]) -> Profile:
        from study.members.transformer.encoders import config_of, profile

        found = profile(family, normalize(texts, family.normalize), "mean")
        if family.int8 and (reason := onnx_error(config_of(family.encoder, found.revision))):
            raise UserError(f"it can't run in int8, as {reason} Remove `int8`.")
        return replace(found, weight_bytes=HEAD_BYTES)

    @classmethod
    def cost(cls, family: FrozenFamily, work: Workload, profile: Profile, passages: Passages | None) -> Cost:
        shape = cls.shape(family, work)
        weights = 2 * shape.width * (work.target.size + 10) * len(work.train)
        cost = EncoderCosts(work, shape, family.max_length, profile, passages, family.int8).with_trunk(
            shape.layers if family.layers == "all" else family.layers,
            work.speeds.slowness * PER_HEAD_WEIGHT * weights,
        )
        if not family.int8:
            return cost
        from study.members.neural.hardware import fast_dtype, pick_device

        return cost._replace(divided=cost.divided * INT8_TIME[fast_dtype(pick_device("cpu")).itemsize])

    @classmethod
    def smaller_encoders(
        cls, family: FrozenFamily, others: Sequence[Family], work: Workload
    ) -> list[FrozenFamily]:
        """Return the family on smaller encoders, which beat an equally fast part of a large one."""
        if family.layers != "all":
            return []
        bulks = {}
        for other in (each for each in others if isinstance(each, EncoderFamily)):
            form = family.changed(other.model_dump(include={*other.pretrained}))
            with suppress(UserError):  # which is that family's to report
                bulks[form] = cls.shape(form, work).bulk
        smaller = [form for form in bulks if bulks[form] < cls.shape(family, work).bulk]
        return sorted(smaller, key=lambda form: -bulks[form])

    @classmethod
    def cheaper_forms(cls, family: FrozenFamily, work: Workload) -> Iterator[FrozenFamily]:
        shape = cls.shape(family, work)
        if family.layers == "all" and shape.can_be_cut and shape.layers > 1:
            yield family.changed({"layers": shape.layers // 2})

    def _share(self, splits: list[list[str]], folder: Path) -> None:
        """Read the posts' features from shared shards, loading the encoder only if a shard is missing."""
        from study.members.neural.hardware import device_and_dtype

        device, dtype = device_and_dtype(self.device, self.family)
        folder /= digest("means", device.type, str(dtype), self.family.max_length, self.threads)
        files = shared_shards(splits, SHARD, folder, lambda shard: self.encoder.layer_means(shard))
        self._shared = {}
        for file, shard in reversed(files.items()):  # so that a repeated post keeps its first split's
            self._shared.update(zip(shard, np.load(file), strict=True))

    @property
    def imports(self) -> tuple[str, ...]:
        return (*self.needs, "onnx", "onnxruntime") if self.family.int8 else self.needs

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        from study.members.transformer.heads import fit_head

        views = list(self._means(train.texts).swapaxes(0, 1))
        self.head = fit_head(views, train.soft_targets, self.classes, self.family.class_weights, seeds.head)

    def with_fewer_rows(self, rows: Rows, texts: Sequence[str], seeds: Seeds, models: int) -> Floats:
        from study.members.transformer.heads import fit_head

        known = self._means(normalize(rows.texts, self.family.normalize))[:, -1]
        asked = self._means(normalize(texts, self.family.normalize))[:, -1]
        balanced = self.family.class_weights or self.target.multilabel  # as no threshold is fitted
        probabilities = []
        for part in nested_parts(self.target.strata(rows.targets), seeds.split):
            targets = rows.soft_targets.take(part)
            head = fit_head([known[part]], targets, self.classes, balanced, seeds.head, CURVE_STRENGTH)
            probabilities.append(self.target.probabilities(asked @ head[:, :-1].T + head[:, -1]))
        return np.stack(probabilities, 1)

    def _predict(self, texts: list[str]) -> Outputs:
        features = self._means(texts).reshape(len(texts), -1)
        logits = check_finite(features @ self.head[:, :-1].T + self.head[:, -1])
        return Outputs(self.target.probabilities(logits), features)

    def _save(self, folder: Path) -> None:
        save_file({"head": np.ascontiguousarray(self.head)}, folder / HEAD)

    def _load(self, folder: Path) -> None:
        self.head = load_file(folder / HEAD)["head"]
        if (folder / TRUNK).is_dir():
            from study.members.transformer.trunk import Trunk

            self.trunk = Trunk.load(folder / TRUNK)

    def _means(self, texts: list[str]) -> Floats:
        if self._shared and all(text in self._shared for text in texts):
            return np.array([self._shared[text] for text in texts])
        return self.encoder.layer_means(texts)

    def torch_model(self) -> "Trunk":
        from study.members.transformer.trunk import Trunk

        self.trunk = self.trunk or Trunk.cut(self.family)[0]
        return self.trunk

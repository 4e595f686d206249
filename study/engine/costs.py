"""What work will take on this machine, from a few seconds of measuring it.

The constants are in a `Costs.pace`, a share or a count. None of them is in seconds.
"""

import contextlib
import math
import time
import timeit
import warnings
from functools import cached_property
from statistics import fmean, harmonic_mean
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from study.core.metrics import Floats
from study.data.disguised import LONGEST, POSTS
from study.data.task import TaskData
from study.engine.apart import apart
from study.engine.slots import Slot
from study.members.base import Family
from study.members.kinds import KINDS
from study.members.neural.iterative import IterativeFamily
from study.members.rows import Profile, Rows, Seeds, Shape
from study.members.transformer.member import EncoderFamily
from study.spec.model import Export
from study.spec.passages import PassageSettings
from study.text.disguises import DISGUISES

# In paces
OPENING = 6  # the store, and a worker
RUN = 0.35  # recording one member
IMPORTS = 3  # of torch and transformers, by a worker that is already running
PROCESS = 14  # starting one for a fine-tune, which imports those and MLflow
REPORT, EXPORT = 2.5, 1.5
PER_GIGABYTE = 4  # of weights, each time that they are loaded, stored or exported
CHECKING, CONVERTING = 0.6, 2.5  # an export's weights, and making them ONNX, against storing them
TIMING = 10  # the systems, for a limit on latency
PER_CHARACTER = 2e-6  # normalising and tokenising
PER_SCORED_ROW = 2e-5  # for each system
PER_HEAD_WEIGHT = 1e-8  # for each row
# What a processor does around an encoder's products, which takes no less time where they are fast
PER_STATE = 5e-8  # attention, norms and casts, for each number that a layer puts out
PER_UPDATE = 7e-9  # for each weight, in each step

EFFICIENCY = {"cpu": 0.9, "cuda": 0.1, "mps": 0.2}  # of an encoder's products, against one large one
TRAINING = 3.2  # forward passes that a step costs, before its update
BYTES_PER_TOKEN = 4.5  # of UTF-8, at best: enough to rule an encoder out before it is fetched
PROBE_CHARACTERS = 40_000
GROWTH = 1.3  # a sparse member's solver needs more steps on all the rows than on the probe's
TRUST = 20  # paces of work for which the first estimates count as right, so that one short step says little
LEAST_CORRECTION = 0.7  # since a step that found its encoder's pass in the cache says nothing of speed


class Costs:
    """Every answer is in seconds on the clock, with all the workers busy."""

    def __init__(self, data: TaskData, slots: list[Slot], passages: PassageSettings | None = None) -> None:
        self.data, self.slots, self.passages = data, slots, passages
        self._paces: list[float] = []
        self._rates: list[float] = []
        self.measure()
        self._sparse: dict[str, tuple[float, float]] = {}
        self._expected = self._taken = TRUST * self.pace

    def measure(self) -> None:
        """A shared machine's speed drifts, so each estimate goes by the mean of all measurements so far."""
        self._paces.append(10 * timeit.timeit("sum(n % 7 for n in range(2_000_000))", number=1))
        if self._rates and self._device == "cpu":
            self._rates.append(self._rate())

    def learn(self, estimate: float, seconds: float) -> None:
        """From what a step took. Later estimates of `fitting` are scaled by how far off these were."""
        self._expected += estimate / self._correction
        self._taken += seconds

    @property
    def _correction(self) -> float:
        return max(self._taken / self._expected, LEAST_CORRECTION)

    @property
    def pace(self) -> float:
        """The seconds that Python takes over twenty million steps. Imports and bookkeeping go by it."""
        return fmean(self._paces)

    def opening(self) -> float:
        return OPENING * self.pace

    def closing(self, families: int, weight_bytes: int, export: Export | None) -> float:
        """The analysis, the report and any export."""
        rows = sum(len(rows) for split, rows in self.data.splits.items() if split != "train")
        scoring = PER_SCORED_ROW * (families + 2) * (rows + len(self.data.labels) ** 2)
        copies = 1 + CHECKING * bool(export) + CONVERTING * bool(export and export.onnx)
        timing = TIMING * bool(export and export.max_latency)
        return self.pace * (
            REPORT + scoring + EXPORT * bool(export) + timing + copies * PER_GIGABYTE * weight_bytes / 1e9
        )

    def rows(self, family: Family) -> int:
        """That one of its models fits on."""
        rows = len(self.data.splits["train"])
        rows -= rows // family.models(self.data.folds) if self.data.folds else 0
        return min(rows, getattr(family, "most_rows", None) or rows)

    def fitting(self, family: Family, jobs: int, profile: Profile | None, shape: Shape | None) -> float:
        """Of this many of the family's jobs. Without a profile, it is the least that they could take."""
        if not jobs:
            return 0
        rounds = math.ceil(jobs / len(self.slots))
        shared, each = 0.0, RUN * self.pace
        if isinstance(family, EncoderFamily) and shape:
            shared, own = self._encoder(family, profile or Profile(), shape, min(jobs, len(self.slots)))
        else:
            own = self._sparse_job(family)
        return self._correction * (shared + rounds * (each + own))

    def _encoder(
        self, family: EncoderFamily, profile: Profile, shape: Shape, busy: int
    ) -> tuple[float, float]:
        """What the family's jobs share, and what each takes by itself."""
        tokens = {split: self._tokens(family, profile, split) for split in self.data.splits}
        post = min(tokens["train"] / len(self.data.splits["train"]), LONGEST / 4)
        tokens["dev"] += len(DISGUISES) * POSTS * post  # its disguised copies
        fitted, answered = self._fitted_and_answered(family, tokens)
        frozen = shape.layers if family.frozen_layers == "all" else family.frozen_layers
        layer, update = self._layer(shape.width, family.max_length)
        every = sum(tokens.values()) - tokens["train"] * self.data.is_cross_fitted
        loading = self.pace * PER_GIGABYTE * (profile.trunk_bytes + profile.weight_bytes) / 1e9
        shared = every * frozen * layer / busy + (loading + self.pace * IMPORTS) * bool(frozen)
        reading = self.pace * PER_CHARACTER * sum(sizes.sum() for sizes in self._characters.values())
        reading /= 1 + self.data.is_cross_fitted  # dev is train again
        shared += reading * (1 + (profile.lengths is None))  # making the profile reads the posts too
        if not isinstance(family, IterativeFamily):
            weights = 2 * shape.width * (len(self.data.labels) + 10) * len(self.data.splits["train"])
            return shared, self.pace * PER_HEAD_WEIGHT * weights
        epochs = family.epochs * getattr(family, "soup", 1)
        passes = (TRAINING * epochs + getattr(family, "fitted_head", 0)) * fitted + answered
        steps = epochs * self.rows(family) / family.batch_size
        training = (passes * layer + steps * update) * (shape.layers - frozen)
        return shared, training + loading + self.pace * PROCESS

    def _layer(self, width: int, length: int) -> tuple[float, float]:
        """A token's way through one layer, and a step's update of that layer."""
        weights, slot = 12 * width**2, self.slots[0]
        products = 2 * (weights + width * length) / self._operations
        on_cpu = self._device == "cpu"
        pace = on_cpu * self.pace / math.sqrt(slot.threads)  # threads share such work poorly
        return products + pace * PER_STATE * width, pace * PER_UPDATE * weights

    def _tokens(self, family: EncoderFamily, profile: Profile, split: str) -> float:
        sizes = self._bytes[split]
        per_byte = 1 / BYTES_PER_TOKEN
        if profile.lengths is not None:
            per_byte = max((profile.lengths - 2).sum(), 1) / self._bytes["train"].sum()
        read = np.minimum(sizes * per_byte + 2, family.max_length)
        if (
            split != "train"
            and self.passages
            and (way := self.passages.for_family(self.data, family, profile))
        ):
            words = np.minimum(
                self._characters[split] * self.data.words.mean() / self._characters["train"].mean(), way.most
            )
            passages = (words - way.size) / way.stride + 1
            read += (words > way.longest) * passages * family.max_length * way.size / way.longest
        return float(read.sum())

    def _sparse_job(self, family: Family) -> float:
        longest = getattr(family, "most_characters", None) or math.inf
        fitted, answered = self._fitted_and_answered(
            family,
            {split: float(np.minimum(sizes, longest).sum()) for split, sizes in self._characters.items()},
        )
        if family.kind not in self._sparse:
            self._sparse[family.kind] = self._probe(family)
        fitting, answering = self._sparse[family.kind]
        return GROWTH * fitted * fitting + answered * answering * (1 + bool(self.passages))

    def _probe(self, family: Family) -> tuple[float, float]:
        """Seconds for each character that a member fits on, and for each that it answers."""
        texts, targets = self.data.texts("train"), self.data.targets("train")
        order = np.random.default_rng(0).permutation(len(texts))
        sizes = np.minimum(self._characters["train"][order], PROBE_CHARACTERS // 40)
        taken = order[: np.searchsorted(sizes.cumsum(), PROBE_CHARACTERS) + 1]
        rows = Rows([texts[i][: PROBE_CHARACTERS // 40] for i in taken], targets[taken])
        member, size = KINDS[family.kind](family, len(self.data.labels)), sum(map(len, rows.texts))
        member.for_task(self.data.target)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            with contextlib.suppress(
                ValueError
            ):  # this only pays for the imports, so it may have too few words
                member.fit(rows.take(np.arange(min(len(rows), 10))), Seeds(0, 0, 0, 0))
            started = time.monotonic()
            member.fit(rows, Seeds(0, 0, 0, 0))
            fitted = time.monotonic()
            member.predict(rows.texts)
        return (fitted - started) / size, (time.monotonic() - fitted) / size

    def _fitted_and_answered(self, family: Family, sizes: dict[str, float]) -> tuple[float, float]:
        dev = sizes["dev"] / (family.models(self.data.folds) if self.data.is_cross_fitted else 1)
        return sizes["train"] * self.rows(family) / len(self.data.splits["train"]), dev + sizes.get("test", 0)

    @cached_property
    def _characters(self) -> dict[str, Floats]:
        return {split: rows["text"].str.len().to_numpy(float) for split, rows in self.data.splits.items()}

    @cached_property
    def _bytes(self) -> dict[str, Any]:
        return {
            split: np.array([len(text.encode(errors="replace")) for text in self.data.texts(split)])
            for split in self.data.splits
        }

    @property
    def _operations(self) -> float:
        """That an encoder gets done in a second, in one worker while all are busy."""
        self._rates = self._rates or [self._rate()]
        return harmonic_mean(self._rates)

    @cached_property
    def _device(self) -> str:
        """Its type."""
        from study.members.neural.hardware import pick_device

        return pick_device(self.slots[0].device).type

    def _rate(self) -> float:
        """A GPU is timed in another process, since this one would hold some of it until the command ends."""
        from study.members.neural.hardware import operations_a_second, pick_device

        device, threads = pick_device(self.slots[0].device), sum(slot.threads for slot in self.slots)
        sharing = sum(slot.device == self.slots[0].device for slot in self.slots)
        if self._device == "cpu":
            rate = operations_a_second(device, threads)
        else:
            rate = apart(operations_a_second, device, threads)
        return EFFICIENCY[self._device] * rate / sharing

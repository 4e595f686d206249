"""Running an encoder in stages. A stage caches its last output, so the members on it share its pass."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from study.core.finite import check_finite
from study.core.metrics import Floats
from study.members.cores import Cores

GRAPH, WEIGHTS = "graph.onnx", "weights.bin"
TOKENS_AT_ONCE = 512

Arrays = dict[str, NDArray[Any]]


class Batches:
    """Tokenized posts, in batches of equal length so that none needs padding."""

    def __init__(self, posts: list[list[int]], segment_end: int | None) -> None:
        groups = list(_groups(posts))
        ids = (np.array([posts[at] for at in group], np.int64) for group in groups)
        self.inputs = [_inputs(each, segment_end) for each in ids]
        self._order = np.argsort(np.concatenate(groups))

    def in_order(self, outputs: list[Arrays], name: str) -> Floats:
        return check_finite(np.concatenate([each[name] for each in outputs])[self._order])


def _groups(posts: list[list[int]]) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for at, post in enumerate(posts):
        by_length[len(post)].append(at)
    for length, places in by_length.items():
        size = max(TOKENS_AT_ONCE // length, 1)
        yield from (places[start : start + size] for start in range(0, len(places), size))


def _inputs(ids: NDArray[np.int64], segment_end: int | None) -> Arrays:
    ends = ids == (-1 if segment_end is None else segment_end)
    return {"ids": ids, "types": (ends.cumsum(1) > ends).astype(np.int64)}


class Stage:
    def __init__(self, folder: Path, below: "Stage | None", cores: Cores) -> None:
        self.below, self._cores, options = below, cores, _options(cores.threads)
        if (weights := folder / WEIGHTS).is_symlink():  # as under DVC. The runtime would refuse to follow it
            content = np.fromfile(weights, np.uint8)
            options.add_external_initializers_from_files_in_memory([WEIGHTS], [content], [len(content)])
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.outputs = [each.name for each in self._session.get_outputs()]
        self._last: tuple[Batches, list[Arrays]] | None = None

    def run(self, batches: Batches) -> list[Arrays]:
        if not self._last or self._last[0] is not batches:
            self._last, inputs = None, batches.inputs
            if self.below:
                lower = zip(inputs, self.below.run(batches), strict=True)
                inputs = [given | {"below": found["states"]} for given, found in lower]
            self._last = batches, self._cores.map(self._run, inputs)
        return self._last[1]

    def _run(self, inputs: Arrays) -> Arrays:
        with self._cores.semaphore:
            found = self._session.run(self.outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self.outputs, found, strict=True))


def _options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The graph is already fused, and a rewrite could make its numbers depend on the batch.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
    options.enable_cpu_mem_arena = False  # or each stage would hold on to its largest batch's memory
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the next stage needs the cores
    return options

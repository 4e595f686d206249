"""A trunk's int8 pass during training, on the same graph that an exported ONNX model would hold."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from study.core.metrics import Floats
from study.members.cores import Cores
from study.members.transformer.architectures import layers_of
from study.members.transformer.onnx.encoder import last_and_upper_means
from study.members.transformer.onnx.layers import Layers
from study.members.transformer.onnx.stages import Batches, Stage


class QuantizedTrunk:
    def __init__(self, encoder: Any, threads: int | None) -> None:
        self._segment_end = getattr(encoder, "segment_end", None)
        graph = Layers(encoder, is_lowest=True, int8=True)
        graph.add_trunk(layers_of(encoder), passes_on=False)
        with TemporaryDirectory() as folder:  # what the runtime has mapped outlasts its name
            self._stage = Stage(Path(folder, graph.save(Path(folder))), None, Cores(cores=threads))

    def layer_means(self, posts: list[list[int]]) -> Floats:
        batches = Batches(posts, self._segment_end)
        return last_and_upper_means(batches.in_order(self._stage.run(batches), "means"))

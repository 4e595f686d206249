"""Posts a second, singly and in bulk, against `transformers.pipeline` at its best."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.measuring import now, spread
from benchmarks.training.workload import RECIPE
from study.members.neural.hardware import fast_dtype
from study.serving.ensemble import Ensemble

Predict = Callable[[list[str]], object]

ROUNDS = 3  # each takes a third of the posts
SINGLY = 6  # one post in so many is also asked for alone
BATCH_SIZES = (8, 16, 32, 64)


def speeds(encoder: str, ensembles: dict[str, Ensemble], texts: list[str]) -> dict[str, float]:
    """The pipeline runs in each precision that is fast here, and the faster one is the one to beat."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pipelines = {
        f"pipeline in {str(dtype).removeprefix('torch.')}": transformers.pipeline(
            "text-classification", encoder, device="cpu", dtype=dtype
        )
        for dtype in dict.fromkeys([torch.float32, fast_dtype(torch.device("cpu"))])
    }
    ours: dict[str, Predict] = {name: ensemble.answers for name, ensemble in ensembles.items()}
    plain: dict[str, Predict] = {name: partial(by_length, each, 1) for name, each in pipelines.items()}
    singly = _race(
        "singly", {name: partial(_singly, each) for name, each in (plain | ours).items()}, texts[::SINGLY]
    )
    bulk = _race(
        "in bulk", {name: _tuned(name, each, texts) for name, each in pipelines.items()} | ours, texts
    )
    default = singly["pipeline in float32"]
    found = {
        "light_singly": singly["onnx_int8"] / max(map(singly.__getitem__, pipelines)),
        "light_singly_vs_float32": singly["onnx_int8"] / default,
        "light_in_bulk": bulk["onnx_int8"] / max(map(bulk.__getitem__, pipelines)),
        "light_in_bulk_vs_float32": bulk["onnx_int8"] / bulk["pipeline in float32"],
        "vs_pipeline": bulk["member"] / default,
        "int8_vs_pipeline": bulk["int8"] / default,
    }
    return found | (
        {"bag_in_members": bulk["member"] / bulk["bag_on_trunk"]} if "bag_on_trunk" in bulk else {}
    )


def by_length(pipeline: Any, batch_size: int, texts: list[str]) -> list[Any]:
    """Answer texts in batches of like length in tokens, which leaves less padding than characters would."""
    order = list(range(len(texts)))
    if batch_size > 1:
        lengths = list(map(len, pipeline.tokenizer(texts, verbose=False)["input_ids"]))
        order.sort(key=lengths.__getitem__)
    options = {"batch_size": batch_size, "truncation": True, "max_length": RECIPE["max_length"]}
    found = dict(zip(order, pipeline([texts[at] for at in order], **options), strict=True))
    return [found[at] for at in range(len(texts))]


def _singly(predict: Predict, texts: list[str]) -> object:
    return [predict([text]) for text in texts]


def _tuned(name: str, pipeline: Any, texts: list[str]) -> Predict:
    """On a whole round's posts, since a smaller sample would favour small batches."""
    by_length(pipeline, BATCH_SIZES[0], texts[:16])
    taken: dict[int, float] = {}
    for size in BATCH_SIZES:
        taken[size] = _seconds(partial(by_length, pipeline, size), texts[::ROUNDS])
        if taken[size] > 1.2 * min(taken.values()):  # larger ones only pad more
            break
    print(f"The {name} is fastest in batches of {(best := min(taken, key=taken.__getitem__))}")
    return partial(by_length, pipeline, best)


def _seconds(predict: Predict, texts: list[str]) -> float:
    started = now()
    predict(texts)
    return now() - started


def _race(title: str, contenders: dict[str, Predict], texts: list[str]) -> dict[str, float]:
    """Each one's posts a second."""
    seconds = {name: np.zeros(ROUNDS) for name in contenders}
    for number in range(ROUNDS):
        for name, predict in contenders.items():
            predict(texts[:4])
            seconds[name][number] = _seconds(predict, texts[number::ROUNDS])
    best = min((taken for name, taken in seconds.items() if name.startswith("pipeline")), key=np.sum)
    for name, taken in seconds.items():
        print(f"{name}, {title}: {len(texts) / taken.sum():.1f} posts a second,", end=" ")
        print(f"{spread(list(best / taken))} times the best pipeline", flush=True)
    return {name: len(texts) / taken.sum() for name, taken in seconds.items()}

"""Milliseconds for each real token that is trained on: by a member, by `Trainer`, and at the limit."""

from contextlib import suppress
from functools import partial
from itertools import islice
from tempfile import TemporaryDirectory
from timeit import Timer
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import linear

from benchmarks.measuring import now
from benchmarks.training.workload import Workload
from study.engine.processes.environment import take_over_process
from study.members.neural import training
from study.members.rows import Seeds
from study.members.transformer.classifier import Classifier
from study.members.transformer.encoders import encode, load_encoder

CLASSES, SEEDS = 3, Seeds(0, 0, 0, 0)


class EnoughError(Exception):
    pass


def member(workload: Workload, device: torch.device, steps: int, threads: int | None = None) -> float:
    """The loop that a member runs, timed from its own log after a warm-up."""
    family, rows = workload.family(eval_every=10**6), workload.rows
    take_over_process()
    network = Classifier.pretrained(family, CLASSES, SEEDS.head).placed(device.type, threads)
    first = 2 if device.type == "cpu" else training.UNREAD_LOSSES
    times = {}

    def log(step: int, metrics: dict[str, float]) -> None:
        times[step] = now()
        if step == first + steps:
            raise EnoughError

    with suppress(EnoughError):
        training.fit(network, family, rows, rows.take(np.arange(0)), SEEDS, log)
    lengths = np.array([len(post) for post in network.encode(rows.texts)])
    batches = training.batches(len(rows), family.batch_size, family.epochs, SEEDS.order)
    timed = islice(batches, first, first + steps)
    return float(1000 * (times[first + steps] - times[first]) / sum(lengths[batch].sum() for batch in timed))


def default_trainer(workload: Workload, device: torch.device, steps: int) -> float:
    """A batch's cost hangs on its longest post, so this repeats the batch that is most like the mean one."""
    posts, size = _examples(workload), workload.family().batch_size
    lengths = np.array([len(post["input_ids"]) for post in posts])
    batches = [batch for batch in training.batches(len(posts), size, 10, 0) if len(batch) == size]
    sizes = np.array([(lengths[batch].sum(), lengths[batch].max()) for batch in batches])
    typical = batches[abs(sizes / sizes.mean(0) - 1).sum(1).argmin()]
    return _trainer(workload, [posts[i] for i in typical], device, steps)


def tuned_trainer(workload: Workload, device: torch.device, cycles: int) -> float:
    """Its sampler sorts a stretch of rows at a time, so only whole stretches are a fair sample."""
    posts = _examples(workload)
    steps = cycles * min(len(posts) // (4 * workload.family().batch_size), 50)
    dtype = workload.dtype(device)
    reduced = {"bf16": dtype == torch.bfloat16, "fp16": dtype == torch.float16}
    return _trainer(workload, posts, device, steps, train_sampling_strategy="group_by_length", **reduced)


def _examples(workload: Workload) -> list[dict[str, Any]]:
    rows = workload.rows
    posts = encode(load_encoder(workload.encoder)[1], rows.texts, workload.family().max_length)
    return [{"input_ids": post, "label": int(label)} for post, label in zip(posts, rows.targets, strict=True)]


class _Clock(transformers.TrainerCallback):
    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.started = now()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.seconds = now() - self.started


def _trainer(workload: Workload, posts: list[Any], device: torch.device, steps: int, **options: Any) -> float:
    encoder, size = workload.encoder, workload.family().batch_size
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=CLASSES)
    tokenizer, clock, tokens = transformers.AutoTokenizer.from_pretrained(encoder), _Clock(), []

    def count(module: Any, arguments: Any, inputs: dict[str, torch.Tensor]) -> None:
        tokens.append(inputs["attention_mask"].sum())

    model.register_forward_pre_hook(count, with_kwargs=True)
    with TemporaryDirectory() as folder:
        quiet: dict[str, Any] = {
            "save_strategy": "no",
            "disable_tqdm": True,
            "report_to": "none",
            "use_cpu": device.type == "cpu",
        }
        settings = transformers.TrainingArguments(
            folder, per_device_train_batch_size=size, **quiet, **options
        )
        trainer = transformers.Trainer(model, settings, processing_class=tokenizer, callbacks=[clock])
        trainer.remove_callback(transformers.PrinterCallback)
        warm_up = (posts[:2], 1) if device.type == "cpu" else (posts, steps)
        for trainer.train_dataset, trainer.args.max_steps in (warm_up, (posts, steps)):
            tokens.clear()
            trainer.train()
    return 1000 * clock.seconds / int(sum(tokens))


def operations_per_token(encoder: str) -> int:
    return 6 * load_encoder(encoder)[0].num_parameters(exclude_embeddings=True)


def peak_flops(device: torch.device, dtype: torch.dtype) -> float:
    """The fastest product that torch reaches, over BERT's shapes and a large square, in any backend."""
    side = 2048 if device.type == "cpu" else 8192
    products: list[Any] = [linear]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        products.append(lambda x, w: torch.ops.mkldnn._linear_pointwise(x, w, None, "none", [], ""))
    rates = []
    for rows, inner, columns in ((1280, 768, 768), (1280, 768, 3072), (1280, 3072, 768), (side, side, side)):
        pair = [torch.randn(n, inner, device=device, dtype=dtype) for n in (rows, columns)]
        seconds = min(min(Timer(partial(each, *pair), timer=now).repeat(6, 3)) / 3 for each in products)
        rates.append(2 * rows * inner * columns / seconds)
    return max(rates)

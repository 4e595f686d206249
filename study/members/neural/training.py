"""The training loop: AdamW on a warm-up schedule, with early stopping on the hold-out."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from study.core.metrics import Ints
from study.core.targets import target_of
from study.members.neural import heap
from study.members.neural.hardware import prefers_onednn, to_device
from study.members.neural.network import Network, Tokens
from study.members.neural.stopping import EarlyStopping
from study.members.rows import Log, Rows, Seeds

if TYPE_CHECKING:
    from study.members.neural.settings import IterativeFamily

BETAS, EPSILON = (0.9, 0.999), 1e-8
UNREAD_LOSSES = 50  # the most steps that an accelerator runs ahead, since reading a loss waits for it


def fit(
    network: Network, family: "IterativeFamily", train: Rows, holdout: Rows, seeds: Seeds, log: Log
) -> None:
    posts = network.encode(train.texts)
    held = network.encode(holdout.texts) if len(holdout) else []
    targets = torch.tensor(train.targets if train.soft is None else train.soft)
    weights = torch.tensor(train.soft_targets.importance(family.class_weights))

    epoch = math.ceil(len(train) / family.batch_size)
    steps, interval = family.epochs * epoch, family.eval_every or math.ceil(epoch / 2)
    warmup = round(family.warmup * steps)
    unread: list[tuple[int, float, Tensor]] = []  # step, rate and loss
    results: dict[int, float] = {}  # on the hold-out, by step
    if network.dtype == torch.float32 and not prefers_onednn(network.dtype):
        heap.forgo_kernel_cache()

    with network.fitting(posts + held):
        optimizer = Optimizer(network, family, network.dtype)
        stopping = EarlyStopping(network, family.patience, family.min_gain)
        torch.manual_seed(seeds.dropout)
        for step, rows in enumerate(batches(len(train), family.batch_size, family.epochs, seeds.order), 1):
            rate = family.learning_rate * schedule(step, warmup, steps, family.decay == "linear")
            batch = [posts[i] for i in rows], targets[rows], weights[rows].float()
            unread.append((step, rate, backward(network, *batch, optimizer.scaler)))
            optimizer.update(rate)
            heap.tidy(heap.TRAINING)
            is_due = step % interval == 0 or step == steps
            if is_due or network.device.type == "cpu" or len(unread) == UNREAD_LOSSES:
                _read_losses(unread, steps, log)
            if held and is_due:
                answers = network.predict(held).probabilities
                target = target_of(holdout.targets, answers.shape[1])
                results[step] = result = target.score(
                    holdout.targets, answers, family.stop_metric, holdout.weights
                )
                log(step, {f"holdout_{family.stop_metric}": result})
                if stopping.is_over(step, result, counts=family.stop_in_warmup or step > warmup):
                    break
        kept = stopping.restore() or step
        score = {f"kept_holdout_{family.stop_metric}": results[kept]} if held else {}
        log(0, {"steps": step, "kept_step": kept} | score)


def _read_losses(unread: list[tuple[int, float, Tensor]], steps: int, log: Log) -> None:
    for step, rate, loss in unread:
        if not math.isfinite(value := float(loss)):
            raise FloatingPointError(f"The loss is {value} at step {step}. Lower learning_rate.")
        log(step, {"loss": value, "learning_rate": rate, "progress": step / steps})
    unread.clear()


def batches(rows: int, size: int, epochs: int, seed: int) -> Iterator[Ints]:
    rng = np.random.default_rng(seed)
    for _ in range(epochs):
        yield from np.split(rng.permutation(rows), range(size, rows, size))


def schedule(step: int, warmup: int, steps: int, decays: bool) -> float:
    """Return the share of the peak learning rate at a step, counted from 1. No step has a rate of 0."""
    if step <= warmup:
        return step / warmup
    return (steps - step + 1) / (steps - warmup) if decays else 1.0


def backward(
    network: Network,
    posts: list[Tokens],
    targets: Tensor,
    weights: Tensor,
    scaler: torch.GradScaler | None = None,
) -> Tensor:
    """Accumulate the gradient of the batch's mean weighted loss, however it is cut into micro-batches."""
    network.train()
    total = torch.zeros((), device=network.device)
    for positions, logits, _ in network.passes(posts):
        losses = network.losses(logits, to_device(targets[positions], logits.device))
        loss = (losses * to_device(weights[positions], logits.device)).sum() / len(posts)
        (scaler.scale(loss) if scaler else loss).backward()
        total += loss.detach()
    return total


class Optimizer:
    """Fused AdamW. Biases and norms, which are the one-dimensional parameters, get no weight decay."""

    def __init__(self, network: Network, family: "IterativeFamily", dtype: torch.dtype) -> None:
        alike, depths = defaultdict(list), network.depths()
        for name, weights in network.named_parameters():
            share, decay = family.layer_decay ** depths[name], family.weight_decay * (weights.ndim > 1)
            alike[share, decay].append(weights)
        groups = [{"params": own, "share": share, "decay": decay} for (share, decay), own in alike.items()]
        self.adamw = torch.optim.AdamW(groups, betas=BETAS, fused=True)
        self.network, self.family, self.steps = network, family, 0
        # In float16, small gradients would vanish unless the loss is scaled up.
        self.scaler = torch.GradScaler(next(network.parameters()).device.type, enabled=dtype == torch.float16)

    def update(self, rate: float) -> None:
        """Take one step. To go without bias correction, it rescales the settings so that they cancel it."""
        self.steps += 1
        first, second = (1.0 if self.family.bias_correction else 1 - beta**self.steps for beta in BETAS)
        scale = first / math.sqrt(second)
        for group in self.adamw.param_groups:
            group["lr"], group["eps"] = rate * scale * group["share"], EPSILON / math.sqrt(second)
            group["weight_decay"] = group["decay"] / scale
        if self.family.max_grad_norm:
            self.scaler.unscale_(self.adamw)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.family.max_grad_norm)
        self.scaler.step(self.adamw)
        self.scaler.update()
        self.adamw.zero_grad()

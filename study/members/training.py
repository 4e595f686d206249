"""The training loop: AdamW on a warm-up schedule, with early stopping on the hold-out."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from study.members.network import Network, Tokens
from study.members.rows import Log, Rows, Seeds, balanced_weights
from study.members.stopping import EarlyStopping
from study.metrics import Ints, score

if TYPE_CHECKING:
    from study.members.iterative import IterativeFamily

BETAS, EPSILON = (0.9, 0.999), 1e-8


def fit(
    network: Network, family: "IterativeFamily", train: Rows, holdout: Rows, seeds: Seeds, log: Log
) -> None:
    posts = network.encode(train.texts)
    held = network.encode(holdout.texts) if len(holdout) else []
    targets = torch.tensor(train.targets if train.soft is None else train.soft)
    weights = torch.tensor(balanced_weights(train.targets) if family.class_weights else np.ones(len(train)))

    epoch = math.ceil(len(train) / family.batch_size)
    steps, interval = family.epochs * epoch, family.eval_every or math.ceil(epoch / 2)
    warmup = round(family.warmup * steps)
    optimizer = adamw(network)
    stopping = EarlyStopping(network, family.patience, family.min_gain)

    torch.manual_seed(seeds.dropout)
    for step, rows in enumerate(batches(len(train), family.batch_size, family.epochs, seeds.order), 1):
        rate = family.learning_rate * schedule(step, warmup, steps, family.decay == "linear")
        loss = backward(network, [posts[i] for i in rows], targets[rows], weights[rows].float())
        if not math.isfinite(loss):
            raise FloatingPointError(f"The loss is {loss} at step {step}. Lower learning_rate.")
        update(optimizer, rate, family.weight_decay, None if family.bias_correction else step)
        log(step, {"loss": loss, "learning_rate": rate, "progress": step / steps})
        if held and (step % interval == 0 or step == steps):
            result = score(holdout.targets, network.predict(held).probabilities, family.stop_metric)
            log(step, {f"holdout_{family.stop_metric}": result})
            if stopping.is_over(step, result, counts=family.stop_in_warmup or step > warmup):
                break
    log(0, {"steps": step, "kept_step": stopping.restore() or step})


def batches(rows: int, size: int, epochs: int, seed: int) -> Iterator[Ints]:
    rng = np.random.default_rng(seed)
    for _ in range(epochs):
        yield from np.split(rng.permutation(rows), range(size, rows, size))


def schedule(step: int, warmup: int, steps: int, decays: bool) -> float:
    """The share of the peak learning rate at a step, counted from 1. No step has a rate of 0."""
    if step <= warmup:
        return step / warmup
    return (steps - step + 1) / (steps - warmup) if decays else 1.0


def backward(network: Network, posts: list[Tokens], targets: torch.Tensor, weights: torch.Tensor) -> float:
    """Accumulate the gradient of the batch's mean weighted loss, however it is cut into micro-batches."""
    network.train()
    total = torch.zeros((), device=network.device)
    for positions, logits, _ in network.passes(posts):
        losses = cross_entropy(logits, targets[positions].to(logits.device), reduction="none")
        loss = (losses * weights[positions].to(logits.device)).sum() / len(posts)
        loss.backward()
        total += loss.detach()
    return float(total)


def adamw(network: torch.nn.Module) -> torch.optim.AdamW:
    """Biases and norms, which are the one-dimensional parameters, get no weight decay."""
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == decays], "decays": decays}
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=BETAS, fused=True)


def update(
    optimizer: torch.optim.AdamW, rate: float, weight_decay: float, uncorrected_step: int | None
) -> None:
    """Take one step. Given its number, rescale the settings so that they cancel Adam's bias correction."""
    first, second = (1 - beta**uncorrected_step if uncorrected_step else 1.0 for beta in BETAS)
    scale = first / math.sqrt(second)
    for group in optimizer.param_groups:
        decay = weight_decay * group["decays"] / scale
        group.update(lr=rate * scale, eps=EPSILON / math.sqrt(second), weight_decay=decay)
    optimizer.step()
    optimizer.zero_grad()

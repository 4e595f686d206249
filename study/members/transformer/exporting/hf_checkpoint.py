"""A fine-tuned member as one of transformers' own classes for sequence classification.

Those all answer `out(activation(dense(one token's state)))`, and a member's head is rewritten in that form.
"""

from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from study.core.errors import UserError
from study.members.neural.blank import BlankWeights
from study.members.transformer.architectures import layers_of, parts_of
from study.members.transformer.branch import Branch
from study.members.transformer.classifier import HeadedNetwork
from study.members.transformer.exporting.hf_heads import HEADS
from study.members.transformer.quiet import quiet

Affine = tuple[Tensor, Tensor]  # weights as (outputs, inputs), and biases

TINY = 1e-3  # so small a multiple of a logit passes through tanh unbent
RELU_SHIFT = 100.0  # and above this, it passes through ReLU
GAIN, ANCHOR = 10.0, 1e4  # in the layer that averages. Both fit in float16
AVERAGING = (
    "Its last layer was not trained. It takes the mean of a post's tokens, which the stock class otherwise "
    "can't. Its weights are extreme, so don't fine-tune or quantise this checkpoint."
)


@quiet()
@torch.no_grad()
def write_hf_checkpoint(
    network: HeadedNetwork, labels: list[str], offsets: list[float], folder: Path
) -> list[str]:
    """Write a checkpoint with `offsets` added to its logits, ruining `network`. Return its caveats."""
    (encoder, layers), tokenizer = _parts(network), network.tokenizer
    config, names = encoder.config, HEADS[encoder.config.model_type]
    averages = network.family.pooling == "mean" or (isinstance(network, Branch) and not network.layers)
    if max(len(layers[0][0]), len(labels) + 3 * averages) > config.hidden_size:
        raise UserError(
            f"The model's head is wider than its encoder's {config.hidden_size}. Use a wider encoder."
        )
    if averages and layers[1:]:
        raise UserError("No stock class has hidden layers above the mean of a post's tokens. Remove `head`.")
    if averages:
        layers = [_append_mean(encoder, *layers)]
    dense, (weight, bias) = layers if layers[1:] else _as_two_layers(names.activation, *layers)

    config.update({"id2label": dict(enumerate(labels)), "label2id": {n: at for at, n in enumerate(labels)}})
    config.problem_type = f"{'multi' if network.multilabel else 'single'}_label_classification"
    config.update(names.settings)
    config.name_or_path = ""
    vars(config).pop("layers_above", None)
    with BlankWeights():
        model = AutoModelForSequenceClassification.from_config(config, trust_remote_code=False)
    own = encoder.state_dict()  # whose pooler the class may lack
    model.base_model.load_state_dict({name: own[name] for name in model.base_model.state_dict()})
    _fill(model.get_submodule(names.dense), *dense)
    _fill(model.get_submodule(names.out), weight, bias + torch.tensor(offsets))
    model.save_pretrained(folder)
    tokenizer.model_max_length = network.family.max_length
    tokenizer.save_pretrained(folder)
    window = f"It reads a post's first {network.family.max_length} tokens, given `truncation=True`."
    return [window, AVERAGING] if averages else [window]


def _parts(network: Any) -> tuple[Any, list[Affine]]:
    """Return the whole encoder, and the dense layers above it."""
    pooler: Any
    layers: list[Affine] = [(each.weight, each.bias) for each in network.head if isinstance(each, nn.Linear)]
    if isinstance(network, Branch):
        encoder, pooler = network.trunk.encoder, network.pooler
        if network.layers:
            encoder.encoder.layer.extend(network.layers)
            encoder.config.num_hidden_layers = len(encoder.encoder.layer)
        else:  # the head reads standardised features
            weight = layers[0][0] / network.spread
            layers[0] = weight, layers[0][1] - weight @ network.centre
    else:
        encoder, pooler = network.encoder, getattr(network.encoder, "pooler", None)
    if network.family.pooling == "pooler" and hasattr(pooler, "dense"):
        layers.insert(0, (pooler.dense.weight.clone(), pooler.dense.bias.clone()))
    return encoder, layers


def _as_two_layers(activation: str, head: Affine) -> list[Affine]:
    """Rewrite one dense layer as two, between which the activation has no effect."""
    (weight, bias), same = head, torch.eye(len(head[1]))
    if activation == "tanh":
        return [(TINY * weight, torch.zeros_like(bias)), (same / TINY, bias)]
    return [(weight, torch.full_like(bias, RELU_SHIFT)), (same, bias - RELU_SHIFT)]


def _append_mean(encoder: Any, head: Affine) -> Affine:
    """Add a layer that brings the head's logits for the mean token to the first, and say how to read them.

    With no queries or keys, its attention is a mean, and its values are each token's logits. The token's own
    state is made too small to disturb them. Two large constants fix what the layer norms divide by.
    """
    (weight, bias), config, stack = head, encoder.config, layers_of(encoder)
    size, width = weight.shape
    layer, last_norm = deepcopy(stack[-1]), parts_of(stack[-1], config).last_norm
    for each in layer.parameters():
        each.zero_()
    parts = parts_of(layer, config)
    _fill(parts.value, weight * last_norm.weight / TINY, weight @ last_norm.bias)
    last_norm.weight.fill_(TINY)
    last_norm.bias.zero_()
    _fill(parts.out_proj, GAIN * torch.eye(size), torch.zeros(size))
    parts.out_proj.bias[-2:] = torch.tensor([ANCHOR, -ANCHOR])
    parts.first_norm.weight.fill_(1)
    parts.last_norm.weight.fill_(1)
    (encoder.transformer if config.model_type == "distilbert" else encoder.encoder).layer.append(layer)
    config.num_hidden_layers += 1

    readout = torch.eye(size, width)
    readout[:, size] = -1  # an empty place, which shows the mean that the norms took off
    return readout * ANCHOR * (2 / width) ** 0.5 / GAIN, bias


def _fill(layer: Any, weight: Tensor, bias: Tensor) -> None:
    """Set a layer's first rows and columns to these weights, and the rest to zero."""
    layer.weight.zero_()[: len(weight), : weight.shape[1]] = weight
    layer.bias.zero_()[: len(bias)] = bias

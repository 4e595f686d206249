"""The encoders that share BERT's layer, and what each calls its parts."""

from operator import attrgetter
from typing import Any, NamedTuple

ONNX_SETTINGS = {
    "hidden_act": "gelu",
    "activation": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}


class Parts(NamedTuple):
    """The modules of one encoder layer, or their attribute paths."""

    query: Any = "attention.self.query"
    key: Any = "attention.self.key"
    value: Any = "attention.self.value"
    out_proj: Any = "attention.output.dense"
    first_norm: Any = "attention.output.LayerNorm"
    up_proj: Any = "intermediate.dense"
    down_proj: Any = "output.dense"
    last_norm: Any = "output.LayerNorm"


ARCHITECTURES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], Parts()),
    "mpnet": Parts(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        out_proj="attention.attn.o",
        first_norm="attention.LayerNorm",
    ),
    "distilbert": Parts(
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        out_proj="attention.out_lin",
        first_norm="sa_layer_norm",
        up_proj="ffn.lin1",
        down_proj="ffn.lin2",
        last_norm="output_layer_norm",
    ),
}


def layers_of(encoder: Any) -> list[Any]:
    stack = encoder.transformer if encoder.config.model_type == "distilbert" else encoder.encoder
    return list(stack.layer)


def parts_of(layer: Any, config: Any) -> Parts:
    return Parts(*attrgetter(*ARCHITECTURES[config.model_type])(layer))


def onnx_error(config: Any) -> str | None:
    """Return why the encoder's layers can't be written as an ONNX graph, or None."""
    if config.model_type not in ARCHITECTURES:
        return f"its encoder is a {config.model_type} model, which is none of {', '.join(ARCHITECTURES)}."
    for name, value in ONNX_SETTINGS.items():
        if (found := getattr(config, name, value)) != value:
            return f"its encoder's {name} is {found}, where only {value} is covered."
    return None

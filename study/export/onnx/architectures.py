"""The encoders that share BERT's layer, and what each calls its parts."""

from typing import NamedTuple


class Parts(NamedTuple):
    """Within a layer, but for the list of layers itself."""

    layers: str = "encoder.layer"
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    merge: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    last_norm: str = "output.LayerNorm"


ARCHITECTURES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], Parts()),
    "mpnet": Parts._make(
        [
            "encoder.layer",
            *(f"attention.attn.{part}" for part in "qkvo"),
            "attention.LayerNorm",
            *Parts()[-3:],
        ]
    ),
    "distilbert": Parts._make(
        [
            "transformer.layer",
            *(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),
            *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
        ]
    ),
}

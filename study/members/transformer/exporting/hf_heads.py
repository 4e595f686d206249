"""The heads of transformers' own classes for sequence classification, and which members they can express."""

from typing import Any, NamedTuple

from study.members.transformer.settings import TransformerFamily


class Head(NamedTuple):
    dense: str = "classifier.dense"
    out: str = "classifier.out_proj"
    activation: str = "tanh"
    has_pooler: bool = True  # whether the encoder alone has one, which a member may train
    can_average: bool = True  # whether one more layer can attend to every token alike
    settings: dict[str, Any] = {}  # noqa: RUF012  (of its config)


HEADS = {
    "bert": Head("bert.pooler.dense", "classifier"),
    **dict.fromkeys(["roberta", "xlm-roberta", "camembert"], Head()),
    "mpnet": Head(can_average=False),
    "distilbert": Head("pre_classifier", "classifier", "relu", has_pooler=False),
    "deberta-v2": Head("pooler.dense", "classifier", "tanh", False, False, {"pooler_hidden_act": "tanh"}),
}


def hf_head_error(family: TransformerFamily, model_type: str) -> str | None:
    if not (head := HEADS.get(model_type)):
        return f"its encoder is a {model_type} model, which is none of {', '.join(HEADS)}."
    averages = family.pooling == "mean" or family.frozen_layers == "all"
    if averages and not head.can_average:
        return f"it reads the mean of a post's tokens, which the class for {model_type} can't."
    if family.pooling == "last" and not averages:
        return f"it reads a post's last token, and the class for {model_type} reads the first."
    has_room = not averages and not (family.pooling == "pooler" and head.has_pooler)
    if family.head and not (has_room and len(family.head) == 1 and family.activation == head.activation):
        return f"its head has hidden layers that the class for {model_type} lacks."
    return None

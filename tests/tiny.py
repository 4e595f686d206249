"""Tiny random encoders and a small table that they can learn, all made offline."""

import csv
import random

LABELS = ["calm", "rude", "sad"]
CUES = {
    "calm": ["lovely", "thanks", "kind"],
    "rude": ["fool", "dolt", "awful"],
    "sad": ["alas", "lonely", "tears"],
}
FILLER = ["the", "a", "bike", "soup", "is", "was", "you", "my", "garden", "very", "not", "book"]
WORDS = FILLER + [cue for cues in CUES.values() for cue in cues]

SHAPE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
ARCHITECTURES = {
    "bert": SHAPE | {"max_position_embeddings": 64},
    "roberta": SHAPE | {"max_position_embeddings": 66, "type_vocab_size": 1},
    "xlm-roberta": SHAPE | {"max_position_embeddings": 66, "type_vocab_size": 1},
    "distilbert": {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32, "max_position_embeddings": 64},
    "modernbert": SHAPE
    | {"local_attention": 4, "cls_token_id": 0, "sep_token_id": 2, "eos_token_id": 2, "bos_token_id": 0},
    "deberta-v2": SHAPE
    | {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]},
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32},
}
OTHER_ARCHITECTURES = {
    "mpnet": ARCHITECTURES["roberta"],
    "camembert": ARCHITECTURES["roberta"],
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 64},
    "llama": ARCHITECTURES["bert"],
}


def save_encoder(folder, architecture="bert", **changes):
    import torch
    import transformers

    tokenizer = _xlnet_tokenizer() if architecture == "xlnet" else _word_tokenizer()
    settings = {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "initializer_range": 0.2,
    }
    config = transformers.AutoConfig.for_model(
        architecture, **settings | (ARCHITECTURES | OTHER_ARCHITECTURES)[architecture] | changes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _word_tokenizer():
    from transformers import BertTokenizer

    # Padding has id 1, as in RoBERTa, whose positions start after it.
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *WORDS]
    return BertTokenizer(vocab={token: number for number, token in enumerate(tokens)})


def _xlnet_tokenizer():
    from transformers import XLNetTokenizer

    markers = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    return XLNetTokenizer(
        vocab=[(marker, 0.0) for marker in markers] + [(f"▁{word}", -1.0) for word in WORDS]
    )


def posts(count, seed=0, noise=0.1):
    """(text, label) pairs of many lengths. One word gives the label away, but for some noise."""
    rng = random.Random(seed)
    pairs = []
    for label in rng.choices(LABELS, [3, 2, 1], k=count):
        words = rng.choices(FILLER, k=rng.choice([0, 1, 2, 2, 3, 5, 8, 13]))
        cue = rng.choice(CUES[rng.choice(LABELS) if rng.random() < noise else label])
        words.insert(rng.randint(0, len(words)), cue)
        pairs.append((" ".join(words), label))
    return pairs


def write_table(path, pairs):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(f"{path.stem}-{number}", *pair) for number, pair in enumerate(pairs)]
        csv.writer(file).writerows([("id", "text", "label"), *rows])
    return path


def family(encoder, **changes):
    """Settings with which a tiny encoder learns the table in about a second, the same on any processor."""
    settings = {"kind": "transformer", "encoder": encoder, "max_length": 16, "precision": "float32"}
    return settings | {"learning_rate": 0.01, "epochs": 3, "batch_size": 24} | changes


def use_in_recipe(monkeypatch, encoder):
    """In place of each of the default recipe's encoders."""
    from study.recipe.encoders import ENCODERS

    for language, encoders in ENCODERS.items():
        monkeypatch.setitem(
            ENCODERS, language, {key: each._replace(name=encoder) for key, each in encoders.items()}
        )

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModel, AutoModelForSequenceClassification

from study.members.kinds import parse_family
from study.members.neural import training
from study.members.neural.network import MOST_PADDING, micro_batches
from study.members.transformer.classifier import Classifier
from study.members.transformer.packed.layers import TOKEN_MULTIPLE
from tests import tiny

TEXTS = [text for text, _ in tiny.posts(24, seed=3)] + ["", "the [PAD] <pad> [SEP] soup", "very " * 40]
TARGETS = torch.arange(len(TEXTS)) % 3
WEIGHTS = torch.linspace(0.5, 2, len(TEXTS))


def build(encoder, **changes):
    return Classifier.pretrained(parse_family(tiny.family(encoder, **changes)), 3, seed=0)


def padded(classifier):
    """The batch as the stock tokenizer pads it."""
    options = {"padding": True, "truncation": True, "max_length": 16, "split_special_tokens": True}
    is_xlnet = classifier.encoder.config.model_type == "xlnet"
    return classifier.tokenizer(TEXTS, return_tensors="pt", return_token_type_ids=is_xlnet, **options)


@pytest.mark.parametrize("micro_tokens", [2048, 30])
@pytest.mark.parametrize("pooling", ["pooler", "token", "last", "mean"])
@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_logits_and_gradients_equal_the_stock_padded_models(
    encoder, architecture, pooling, micro_tokens, monkeypatch
):
    ours = build(encoder(architecture), pooling=pooling, micro_tokens=micro_tokens).eval()
    stock = AutoModel.from_pretrained(encoder(architecture), attn_implementation="eager").eval()
    assert ours.pads == (architecture not in ("bert", "roberta", "xlm-roberta"))

    batch = padded(ours)
    output, mask = stock(**batch), batch["attention_mask"][..., None]
    token = output.last_hidden_state[:, -1 if architecture == "xlnet" else 0]
    mean = (output.last_hidden_state * mask).sum(1) / mask.sum(1)
    last = output.last_hidden_state[range(len(TEXTS)), mask[..., 0].cumsum(1).argmax(1)]
    pooled = {"mean": mean, "last": last}.get(pooling, token)
    logits = ours.head(output.get("pooler_output", token) if pooling == "pooler" else pooled)
    loss = (cross_entropy(logits, TARGETS, reduction="none") * WEIGHTS).mean()
    loss.backward()
    expected = {
        name: p.grad for name, p in [*stock.named_parameters("encoder"), *ours.head.named_parameters("head")]
    }
    ours.zero_grad()

    posts = ours.encode(TEXTS)
    with torch.no_grad():
        for positions, found, features in ours.passes(posts):
            torch.testing.assert_close(found, logits[positions], atol=1e-5, rtol=1e-4)
            torch.testing.assert_close(features, pooled[positions], atol=2e-5, rtol=1e-4)
    monkeypatch.setattr(ours, "train", lambda: ours)  # dropout stays off
    assert training.backward(ours, posts, TARGETS, WEIGHTS).item() == pytest.approx(loss.item(), abs=1e-5)
    gradients = {name: parameter.grad for name, parameter in ours.named_parameters()}
    assert sum(gradient is not None for gradient in gradients.values()) > 10
    torch.testing.assert_close(
        {name: gradient for name, gradient in gradients.items() if gradient is not None},
        {name: gradient for name, gradient in expected.items() if gradient is not None},
        atol=1e-5,
        rtol=1e-3,
    )


def test_the_default_head_is_berts_own_classifier(encoder):
    ours = build(encoder())
    stock = AutoModelForSequenceClassification.from_pretrained(encoder(), num_labels=3).eval()
    stock.classifier.load_state_dict(ours.head[0].state_dict())
    expected = stock(**padded(ours)).logits.softmax(-1).detach()
    np.testing.assert_allclose(ours.predict(ours.encode(TEXTS)).probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta"])
def test_a_packed_batch_computes_no_padding(encoder, architecture):
    classifier, seen = build(encoder(architecture)), []
    layer = classifier.encoder.encoder.layer[0].output.LayerNorm
    layer.register_forward_hook(lambda module, inputs, output: seen.append(inputs[0].shape[:-1].numel()))
    posts = classifier.encode(TEXTS)
    classifier.predict(posts)
    [computed] = seen
    assert 0 <= computed - sum(map(len, posts)) < TOKEN_MULTIPLE


@pytest.mark.parametrize("pads", [False, True])
def test_micro_batches_keep_every_row_within_the_budget(pads):
    lengths = np.random.default_rng(0).integers(2, 120, 48).tolist()
    batches = micro_batches(lengths, 100, pads)
    assert sorted(position for batch in batches for position in batch) == list(range(48))
    for batch in batches:
        real = sum(lengths[position] for position in batch)
        computed = len(batch) * lengths[batch[0]] if pads else real
        assert computed <= 100 or len(batch) == 1
        assert computed - real <= MOST_PADDING * computed


def test_a_post_that_spells_a_marker_holds_no_marker(encoder):
    classifier = build(encoder())
    [post] = classifier.encode(["soup [SEP] [PAD] [CLS]"])
    assert not classifier.markers & set(post[1:-1])


def test_token_dropout_removes_words_in_training_only(encoder):
    classifier, seen = build(encoder(), token_dropout=0.5), []
    embeddings = classifier.encoder.get_input_embeddings()
    embeddings.register_forward_hook(lambda module, inputs, output: seen.append(inputs[0][0].tolist()))
    [post] = classifier.encode(["very " * 14])
    classifier.train()([post])
    classifier.eval()([post])
    assert 2 < len(seen[0]) < 14
    assert (seen[0][0], seen[0][-1]) == (post[0], post[-1])
    assert seen[1] == post


@pytest.mark.parametrize(
    ("preset", "layers"),
    [
        ("bagged-bert", [(16, 3)]),
        ("pum-bert", [(16, 256), "ReLU", (256, 128), "ReLU", (128, 3)]),
        ("pum-xlnet", [(16, 256), "Tanh", (256, 3)]),
    ],
)
def test_presets_have_their_papers_heads(encoder, preset, layers):
    head = [
        layer for layer in build(encoder(), preset=preset).head if not isinstance(layer, torch.nn.Dropout)
    ]
    assert [
        layer.weight.shape[::-1] if hasattr(layer, "weight") else type(layer).__name__ for layer in head
    ] == layers


def test_an_encoder_takes_no_code_from_the_hub(encoder):
    assert not build(encoder()).train().encoder.use_kernels

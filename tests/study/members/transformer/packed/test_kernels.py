"""The fast path against stock transformers, on every device here. It needs only torch and transformers."""

import copy
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModel

from benchmarks.training.workload import Workload
from study.members.neural import network, training
from study.members.rows import Rows, Seeds
from study.members.transformer.classifier import Classifier
from study.members.transformer.encoders import load_encoder
from study.members.transformer.packed import kernels, layers, products
from study.members.transformer.packed.packing import Pack
from study.members.transformer.trunk import Trunk
from tests import tiny

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
TEXTS, NAMES = map(list, zip(*tiny.posts(96), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def build(folder, device, dtype, monkeypatch, **changes):
    monkeypatch.setattr(network, "fast_dtype", lambda device: dtype)
    family = Workload(folder, ROWS).family(max_length=16, **changes)
    return Classifier.pretrained(family, 3, 0).placed(device, None)


@pytest.fixture(params=["default", "onednn"])
def library(request, monkeypatch):
    """Either float32 product, whatever this processor would choose, and even for a tiny encoder."""
    usual = products.prefers_onednn
    if request.param == "onednn" and not torch.backends.mkldnn.is_available():
        pytest.skip("torch was built without oneDNN")
    for module in (products, layers):
        monkeypatch.setattr(module, "FEW", 1)
        monkeypatch.setattr(
            module,
            "prefers_onednn",
            lambda dtype: request.param == "onednn" and (dtype == torch.float32 or usual(dtype)),
        )


def stock_features(classifier, stock, texts):
    batch = classifier.tokenizer(texts, padding=True, truncation=True, max_length=16, return_tensors="pt")
    output, mask = stock(**batch.to(stock.device)), batch["attention_mask"][..., None]
    mean = (output.last_hidden_state * mask).sum(1) / mask.sum(1)
    return output.pooler_output if classifier.family.pooling == "pooler" else mean


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05), (torch.float16, 0.01)]
)
@pytest.mark.parametrize(
    ("architecture", "pooling"), [("bert", "pooler"), ("roberta", "mean"), ("bert", "mean")]
)
@pytest.mark.usefixtures("library")
def test_gradients_are_the_stock_models(tmp_path, monkeypatch, device, dtype, error, architecture, pooling):
    folder = tiny.save_encoder(tmp_path, architecture, **NO_DROPOUT)
    ours = build(folder, device, dtype, monkeypatch, pooling=pooling, dropout=0, micro_tokens=300)
    stock, head = AutoModel.from_pretrained(folder).to(device), copy.deepcopy(ours.head)
    targets = torch.tensor(ROWS.targets)
    cross_entropy(head(stock_features(ours, stock, TEXTS)), targets.to(device)).backward()
    training.backward(ours, ours.encode(TEXTS), targets, torch.ones(len(TEXTS)))
    found, expected = (
        torch.cat([p.grad.flatten() for p in each.parameters() if p.grad is not None])
        for each in (ours.encoder, stock)
    )
    assert (found - expected).norm() / expected.norm() < error


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.usefixtures("library")
def test_a_whole_fit_ends_at_the_weights_of_a_plain_padded_loop(tmp_path, monkeypatch, device):
    """Most of the vocabulary is in no post here, and those rows must decay all the same."""
    folder = tiny.save_encoder(tmp_path, vocab_size=500, **NO_DROPOUT)
    changes = {
        "dropout": 0,
        "epochs": 2,
        "batch_size": 24,
        "warmup": 0,
        "decay": "none",
        "class_weights": False,
    }
    ours = build(folder, device, torch.float32, monkeypatch, learning_rate=1e-3, weight_decay=20, **changes)
    stock, head = AutoModel.from_pretrained(folder).to(device), copy.deepcopy(ours.head)
    training.fit(ours, ours.family, ROWS, ROWS.take(np.arange(0)), Seeds(1, 2, 3, 4), lambda *_: None)

    weights = [*stock.parameters(), *head.parameters()]
    groups = [{"params": [p], "weight_decay": 20 * (p.ndim > 1)} for p in weights]
    optimizer = torch.optim.AdamW(groups, 1e-3)
    for rows in training.batches(len(ROWS), 24, 2, 3):
        batch = ROWS.take(rows)
        logits = head(stock_features(ours, stock, batch.texts))
        cross_entropy(logits, torch.tensor(batch.targets, device=device)).backward()
        optimizer.step()
        optimizer.zero_grad()
    # A key's bias has no effect, so its gradient is rounding noise, which Adam magnifies.
    found, expected = (
        {name: p for name, p in each.named_parameters() if "key.bias" not in name}
        for each in (ours.encoder, stock)
    )
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "mpnet"])
@pytest.mark.usefixtures("library")
def test_a_frozen_pass_gives_the_stock_models_states_in_each_precision(tmp_path, architecture):
    """Some posts share a block, and one is longer than the farthest distance that MPNet tells apart."""
    encoder, tokenizer = load_encoder(tiny.save_encoder(tmp_path, architecture, max_position_embeddings=160))
    encoder.config.layers_above, rng = 1, np.random.default_rng(0)
    torch.manual_seed(0)
    for name, parameter in encoder.named_parameters():
        if "bias" in name:  # most start at 0
            parameter.data.normal_(0, 0.5)
    posts = [rng.integers(5, len(tokenizer), size).tolist() for size in (3, 150, 1, 40, 17, 17, 9, 64)]
    expected = torch.cat([encoder(torch.tensor([post])).last_hidden_state[0] for post in posts])
    trunk = Trunk(encoder, tokenizer)
    for dtype, error in ((torch.bfloat16, 0.02), (torch.float32, 1e-5)):
        with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
            found = torch.cat(trunk._run(posts, 200))
        assert trunk._prepared.dtype == dtype
        assert (found - expected).norm() / expected.norm() < error


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("source", NO_DROPOUT)
def test_dropout_scatters_the_features_as_the_stock_models_does(tmp_path, monkeypatch, device, source):
    folder = tiny.save_encoder(tmp_path, **NO_DROPOUT | {source: 0.3})
    dtype = torch.bfloat16 if device == "cuda" else torch.float32
    ours = build(folder, device, dtype, monkeypatch, pooling="mean").train()
    texts = ["you awful fool my bike"] * 3000
    torch.manual_seed(0)
    expected = stock_features(ours, AutoModel.from_pretrained(folder).to(device).train(), texts)
    found = torch.cat([features for *_, features in ours.passes(ours.encode(texts))])
    torch.testing.assert_close(found.std(0), expected.std(0), atol=0, rtol=0.15)
    torch.testing.assert_close(
        found.mean(0), expected.mean(0), atol=0.12 * expected.std(0).max().item(), rtol=0.01
    )


@pytest.mark.parametrize("device", DEVICES)
def test_attention_drops_the_same_weights_in_both_directions(device):
    """It is linear in the values, so their gradient must give back the output."""
    lengths, dtype = [200, 40, 20, 3, 1], torch.float16 if device == "cuda" else torch.float32
    torch.manual_seed(0)
    query, key, value = torch.randn(3, sum(lengths), 2, 64, device=device, dtype=dtype)
    output = kernels.attend(query, key, value.requires_grad_(), Pack(lengths, query.device), 0.5)
    output.backward(output.detach())
    assert (value.grad.float() * value).sum().item() == pytest.approx(
        output.float().square().sum().item(), 0.01
    )


@needs_cuda
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("pooling", ["pooler", "mean"])
def test_a_step_never_waits_for_the_gpu(encoder, monkeypatch, dtype, pooling):
    ours = build(encoder(), "cuda", dtype, monkeypatch, pooling=pooling, max_grad_norm=1)
    posts, losses = ours.encode(TEXTS), []
    with ours.fitting(posts):
        optimizer = training.Optimizer(ours, ours.family, dtype)
        for step in range(40):
            torch.cuda.set_sync_debug_mode("error" if step else "default")
            try:
                batch = posts, torch.tensor(ROWS.targets), torch.ones(len(posts))
                losses.append(training.backward(ours, *batch, optimizer.scaler))
                optimizer.update(0.01)
            finally:
                torch.cuda.set_sync_debug_mode("default")
    assert losses[-1] < 0.7 * losses[0]


def test_the_training_benchmark_needs_only_torch_and_transformers():
    absent = ["pydantic", "mlflow", "optuna", "emoji", "pandas", "pooch"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import benchmarks.training.speed"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("queries", [75, 4])
def test_the_written_out_gradient_of_attention_is_the_numerical_one(queries):
    pack = Pack([66, 5, 3, 1], torch.device("cpu"), firsts_only=queries == 4)
    pack.masks[:] = [mask.double() for mask in pack.masks]

    def attend(*inputs):
        torch.manual_seed(0)
        return kernels._Attention.apply(*inputs, pack, 0.3)

    inputs = [torch.randn(2, n, 4, dtype=torch.float64, requires_grad=True) for n in (queries, 75, 75)]
    assert torch.autograd.gradcheck(attend, inputs, fast_mode=True)


@pytest.mark.parametrize("flash", [False, True])
@pytest.mark.parametrize("pooling", ["pooler", "mean"])
def test_a_backward_pass_reads_nothing_from_its_device(encoder, monkeypatch, flash, pooling):
    """A meta tensor has a shape but no values. So this also holds the flash call to torch's operator."""
    ours = build(encoder(), "cpu", torch.float32, monkeypatch, pooling=pooling).to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(kernels, "has_flash_attention", lambda query: flash)
    training.backward(ours, ours.encode(TEXTS[:16]), torch.tensor(ROWS.targets[:16]), torch.ones(16))
    assert all(p.grad.is_meta for p in ours.encoder.encoder.parameters())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_follows_the_float32_losses(tmp_path, monkeypatch, device, dtype):
    folder = tiny.save_encoder(tmp_path, **NO_DROPOUT)

    def losses(dtype):
        changes = {"dropout": 0, "epochs": 5, "learning_rate": 3e-3, "patience": None}
        ours, logged = build(folder, device, dtype, monkeypatch, **changes), []
        training.fit(ours, ours.family, ROWS, ROWS, Seeds(1, 2, 3, 4), lambda _, new: logged.append(new))
        return [metrics["loss"] for metrics in logged if "loss" in metrics]

    found, expected = losses(dtype), losses(torch.float32)
    assert len(found) == 10
    assert found != expected
    assert found == pytest.approx(expected, abs=0.02)

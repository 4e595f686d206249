import numpy as np
import pytest
import torch
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.training.workload import RECIPE
from pipelines.shipped import resolve
from study.core.targets import Classes
from study.members.base import split
from study.members.kinds import KINDS, parse_family
from study.members.neural import hardware, training
from study.members.neural.settings import IterativeFamily
from study.members.neural.stopping import EarlyStopping
from study.members.rows import Rows, Seeds, balanced_weights
from study.members.transformer.classifier import Classifier
from tests import tiny

SEEDS = Seeds(1, 2, 3, 4)
TEXTS, NAMES = map(list, zip(*tiny.posts(120), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))


def fit(encoder, seeds=SEEDS, rows=ROWS, **changes):
    member, curves = KINDS["transformer"](parse_family(tiny.family(encoder, **changes)), 3), {}

    def log(step, metrics):
        for name, value in metrics.items():
            curves.setdefault(name, {})[step] = value

    return member, member.fit(rows, seeds, log), curves


def test_the_same_seeds_give_the_same_probabilities(encoder):
    first = fit(encoder())[0].predict(TEXTS).probabilities
    torch.rand(7), np.random.rand(7)
    np.testing.assert_array_equal(fit(encoder())[0].predict(TEXTS).probabilities, first)


def sources(encoder, seeds, monkeypatch):
    """What each source of randomness did in one real fit."""
    seen = {}
    backward, batches = training.backward, training.batches

    def watch_batches(*args):
        drawn = list(batches(*args))
        seen["order"] = [batch.tolist() for batch in drawn]
        return drawn

    def watch_backward(classifier, *args):
        seen.setdefault("head", classifier.head[0].weight.tolist())
        seen.setdefault("dropout", torch.get_rng_state().tolist())
        return backward(classifier, *args)

    with monkeypatch.context() as patch:
        patch.setattr(training, "batches", watch_batches)
        patch.setattr(training, "backward", watch_backward)
        member, held, _ = fit(encoder, seeds, epochs=1)
    return seen | {"split": held.tolist(), "result": member.predict(TEXTS).probabilities.tolist()}


@pytest.mark.parametrize("source", Seeds._fields)
def test_each_seed_changes_only_its_own_source(encoder, source, monkeypatch):
    before = sources(encoder(), SEEDS, monkeypatch)
    after = sources(encoder(), SEEDS._replace(**{source: 99}), monkeypatch)
    assert {name for name in before if before[name] != after[name]} == {source, "result"}


def test_the_dropout_seed_changes_nothing_when_there_is_no_dropout(tmp_path):
    folder = tiny.save_encoder(tmp_path, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    first, second = (fit(folder, SEEDS._replace(dropout=seed), dropout=0, epochs=1)[0] for seed in (1, 2))
    np.testing.assert_array_equal(first.predict(TEXTS).probabilities, second.predict(TEXTS).probabilities)


def test_the_rate_warms_up_over_its_share_of_the_steps_and_then_decays():
    rates = [training.schedule(step, 3, 10, decays=True) for step in range(1, 11)]
    assert rates == pytest.approx([1 / 3, 2 / 3, 1, 1, 6 / 7, 5 / 7, 4 / 7, 3 / 7, 2 / 7, 1 / 7])
    assert [training.schedule(step, 0, 3, decays=False) for step in (1, 2, 3)] == [1, 1, 1]


@pytest.mark.parametrize(
    ("scores", "patience", "stop", "kept"),
    [
        ([0.5, 0.6, 0.55, 0.58, 0.9], 2, 4, 2),
        ([0.5, 0.4, 0.9], 1, 2, 1),
        ([0.5, 0.5005, 0.5009, 0.9], 2, 3, 3),  # too small to be progress, yet the best
        ([0.5, 0.4, 0.6, 0.5, 0.7], 2, None, 5),
        ([0.9, 0.1, 0.1], None, None, None),
    ],
)
def test_early_stopping_counts_evaluations_without_progress(scores, patience, stop, kept):
    layer, stopped = torch.nn.Linear(1, 1), None
    stopping = EarlyStopping(layer, patience, min_gain=0.001)
    for step, value in enumerate(scores, 1):
        layer.bias.data.fill_(step)
        if stopping.is_over(step, value):
            stopped = step
            break
    assert (stopped, stopping.restore()) == (stop, kept)
    assert layer.bias.item() == (kept or step)


@pytest.mark.parametrize(("stop_in_warmup", "steps"), [(True, 3), (False, 17)])
def test_only_the_papers_recipe_stops_during_warm_up(encoder, stop_in_warmup, steps):
    changes = {"learning_rate": 1e-12, "epochs": 10, "eval_every": 1, "stop_in_warmup": stop_in_warmup}
    assert fit(encoder(), **changes)[2]["steps"] == {0: steps}  # warm-up lasts 15 of the 50 steps


def test_the_best_checkpoint_is_the_one_that_predicts(encoder, monkeypatch):
    seen = []

    def scripted(targets, probabilities, metric, weights):
        seen.append(probabilities)
        return [0.2, 0.9, 0.3, 0.4][len(seen) - 1]

    monkeypatch.setattr(Classes, "score", staticmethod(scripted))
    member, held, curves = fit(encoder(), eval_every=3, stop_in_warmup=True)
    assert curves["kept_step"] == {0: 6}
    assert curves["holdout_weighted_f1"] == {3: 0.2, 6: 0.9, 9: 0.3, 12: 0.4}
    assert curves["kept_holdout_weighted_f1"] == {0: 0.9}
    np.testing.assert_array_equal(member.predict(ROWS.take(held).texts).probabilities, seen[1])
    assert not np.allclose(seen[1], seen[3])


def test_the_hold_out_is_scored_twice_an_epoch_or_as_often_as_asked_and_at_the_end(encoder):
    assert list(fit(encoder(), batch_size=27, patience=None)[2]["holdout_weighted_f1"]) == [
        2,
        4,
        6,
        8,
        10,
        12,
    ]
    assert list(fit(encoder(), eval_every=7, patience=None)[2]["holdout_weighted_f1"]) == [7, 14, 15]


def test_fixed_epochs_use_every_row_and_keep_the_last_weights(encoder):
    _, held, curves = fit(encoder(), preset="pum-bert")
    assert len(held) == 0
    assert curves["kept_step"] == {0: 15}
    assert set(curves["learning_rate"].values()) == {0.01}


def test_a_loss_that_is_not_finite_stops_the_member(encoder):
    with pytest.raises(FloatingPointError, match="Lower learning_rate"):
        fit(encoder(), learning_rate=1e30)


@pytest.mark.parametrize(("name", "frozen_layers"), [("bert", 0), ("bert", 1), ("xlnet", 0)])
def test_each_layer_learns_more_slowly_than_the_one_above(encoder, name, frozen_layers):
    def first_step(**changes):
        settings = {"frozen_layers": frozen_layers, "pooling": "mean", "weight_decay": 0, "holdout": 0}
        settings |= {"patience": None, "epochs": 1, "batch_size": len(ROWS), "warmup": 0}
        return dict(fit(encoder(name), **settings | changes)[0].network.named_parameters())

    start, moved = first_step(learning_rate=1e-12), first_step(learning_rate=0.01, layer_decay=0.5)
    steps = {
        key: float((moved[key] - start[key]).detach().abs().max()) for key in start
    }  # Adam's is the rate
    assert steps["head.0.weight"] == pytest.approx(0.01, rel=0.01)
    rates = {round(step, 4) for key, step in steps.items() if key.endswith("weight") and step > 1e-6}
    assert rates == ({0.01} if frozen_layers else {0.01, 0.005, 0.0025})


def test_a_large_gradient_is_clipped():
    layer = torch.nn.Linear(3, 1, bias=False)
    layer.depths, layer.weight.grad = lambda: {"weight": 0}, torch.tensor([[30.0, 0, 40]])
    optimizer = training.Optimizer(layer, IterativeFamily(kind="any", max_grad_norm=1), torch.float32)
    optimizer.update(0.1)
    assert optimizer.adamw.state[layer.weight]["exp_avg"][0].tolist() == pytest.approx([0.06, 0, 0.08])


@pytest.mark.parametrize("corrected", [True, False])
def test_the_update_is_adamw_with_or_without_bias_correction(corrected):
    layer = torch.nn.Linear(3, 2).double()
    layer.depths = lambda: {"weight": 0, "bias": 0}
    family = IterativeFamily(kind="any", weight_decay=0.5, bias_correction=corrected)
    optimizer = training.Optimizer(layer, family, torch.float32)
    state = {p: [p.detach().clone(), 0, 0] for p in layer.parameters()}
    for step in range(1, 6):
        for parameter, (value, mean, square) in state.items():
            parameter.grad = gradient = torch.randn_like(parameter) * 1e-7  # so small that epsilon counts
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            first, second = (1 - 0.9**step, 1 - 0.999**step) if corrected else (1, 1)
            decay = 0.5 * value * (parameter is layer.weight)
            value = value - 0.1 * (mean / first / ((square / second).sqrt() + 1e-8) + decay)
            state[parameter] = [value, mean, square]
        optimizer.update(0.1)
    for parameter, (value, *_) in state.items():
        torch.testing.assert_close(parameter.detach(), value)


def test_both_papers_weights_are_scikit_learns_balanced_ones():
    targets = np.array([0, 0, 0, 0, 0, 2, 2, 3])
    np.testing.assert_allclose(balanced_weights(targets), compute_sample_weight("balanced", targets))


def test_a_bootstrap_sample_is_drawn_after_the_hold_out_is_set_aside():
    kept, held = split(100, parse_family({"kind": "linear", "holdout": 0.07}), 5)
    sample, same_held = split(100, parse_family({"kind": "linear", "holdout": 0.07, "bootstrap": True}), 5)
    assert sorted([*kept, *held]) == list(range(100))
    assert list(held) == list(same_held)
    assert (len(held), len(sample)) == (7, 93)
    assert set(sample) < set(kept)


@pytest.mark.parametrize(
    ("native", "precision", "dtype"),
    [(True, "auto", torch.bfloat16), (False, "auto", torch.float32), (True, "float32", torch.float32)],
)
@pytest.mark.parametrize("architecture", ["bert", "xlnet"])
def test_bfloat16_is_used_only_where_it_is_native(
    encoder, monkeypatch, architecture, native, precision, dtype
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": native, "avx512_bf16": False})
    assert hardware.fast_dtype(torch.device("cpu")) == (torch.bfloat16 if native else torch.float32)
    family, seen = parse_family(tiny.family(encoder(architecture), precision=precision)), set()
    classifier = Classifier.pretrained(family, 3, 0)
    classifier.head.register_forward_hook(lambda module, inputs, output: seen.add(output.dtype))
    loss = training.backward(classifier, classifier.encode(TEXTS[:8]), torch.zeros(8).long(), torch.ones(8))
    assert seen == {dtype}
    assert 0 < loss < 10


def test_the_benchmark_trains_with_the_papers_settings():
    family = resolve("trac2-as-written").spec.families["bert"]
    assert family.model_dump(include=set(RECIPE)) == RECIPE


def test_a_batch_of_long_posts_is_split_to_fit_in_memory(encoder, monkeypatch):
    monkeypatch.setattr("study.members.transformer.packed.layers.ACTIVATION_BYTES", 200_000)
    classifier = Classifier.pretrained(parse_family(tiny.family(encoder())), 3, 0).train()
    posts, sizes = classifier.encode(["very " * 40] * 48), {}

    def keep(tensor):
        if not isinstance(tensor, torch.nn.Parameter):
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        positions, *_ = next(classifier.passes(posts))
    assert len(positions) < 48
    assert 50_000 < sum(sizes.values()) < 200_000  # the last of its two layers keeps little

import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast, XLMRobertaTokenizer

from study.core.errors import UserError
from study.core.metrics import score
from study.members.kinds import KINDS, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.transformer.classifier import Classifier
from study.members.transformer.encoders import encode, load_encoder, save_encoder
from study.members.transformer.packed import packing
from study.members.transformer.packed.layers import run_layers
from study.members.transformer.padding import run_padded
from study.text import pairs
from tests import tiny

TEXTS, NAMES = map(list, zip(*tiny.posts(150, noise=0), strict=True))
ROWS = Rows(TEXTS, np.array([tiny.LABELS.index(name) for name in NAMES]))
QUERY, KEY = (f"encoder.layer.1.attention.self.{part}.weight" for part in ("query", "key"))


def profile(folder, **changes):
    return KINDS["transformer"].profile(parse_family(tiny.family(folder, **changes)), TEXTS)


def fitted(folder, **changes):
    member = KINDS["transformer"](parse_family(tiny.family(folder, **changes)), 3)
    member.fit(ROWS, Seeds(1, 2, 3, 4))
    return member


def rewritten(source, folder, change):
    """A copy of an encoder, with its changed weights in a pytorch_model.bin."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(change(load_file(f"{source}/model.safetensors")), folder / "pytorch_model.bin")
    return str(folder)


LAYOUTS = {
    "transposed": lambda weights: {name: each.t().contiguous().t() for name, each in weights.items()},
    "strided": lambda weights: {name: torch.stack([each] * 2, -1)[..., 0] for name, each in weights.items()},
    "shared": lambda weights: weights | {KEY: weights[QUERY]},
}


@pytest.mark.parametrize("frozen", [0, 1])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_checkpoints_layout_changes_no_result(encoder, tmp_path, layout, frozen):
    def plain(weights):
        return {name: each.contiguous().clone() for name, each in layout(weights).items()}

    expected = fitted(rewritten(encoder(), tmp_path / "plain", plain), frozen_layers=frozen).predict(TEXTS)
    fitted(rewritten(encoder(), tmp_path / "odd", layout), frozen_layers=frozen).save(tmp_path / "member")
    found = load_member(tmp_path / "member").predict(TEXTS)
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: {name: each for name, each in weights.items() if name != QUERY}, f": {QUERY}.\n"),
        (lambda weights: weights | {KEY: torch.zeros(3, 3)}, f": {KEY}.\n"),
        (lambda weights: {f"x.{name}": each for name, each in weights.items()}, "word_embeddings.* 32 more"),
    ],
)
def test_weights_that_would_be_random_are_named(encoder, tmp_path, change, message):
    folder = rewritten(encoder(), tmp_path / "broken", change)
    for attempt in (profile, fitted):
        with pytest.raises(UserError, match=message):
            attempt(folder)


def test_a_checkpoint_may_lack_its_pooler(encoder, tmp_path):
    def without_pooler(weights):
        return {name: each for name, each in weights.items() if "pooler" not in name}

    assert profile(rewritten(encoder(), tmp_path / "bare", without_pooler)).longest == 64


@pytest.mark.parametrize(
    ("architecture", "changes"), [("gpt2", {}), ("llama", {}), ("bert", {"is_decoder": True})]
)
def test_a_decoder_must_pool_a_state_that_has_seen_the_post(tmp_path, architecture, changes):
    folder = tiny.save_encoder(tmp_path, architecture, **changes)
    for pooling in ("pooler", "token"):
        with pytest.raises(UserError, match=r"is a decoder.*`last` or `mean`"):
            profile(folder, pooling=pooling)
    for settings in ({"pooling": "last"}, {"pooling": "mean"}, {"frozen_layers": "all"}):
        assert profile(folder, **settings).longest == 64


def test_a_decoder_learns_from_its_last_token(encoder):
    member = fitted(encoder("gpt2"), pooling="last", epochs=20, patience=None)
    assert score(ROWS.targets, member.predict(TEXTS).probabilities, "macro_f1") > 0.9


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_no_encoder_is_taken_for_a_decoder(tmp_path, architecture):
    assert profile(tiny.save_encoder(tmp_path, architecture, initializer_range=0.02)).weight_bytes > 0


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert", "mpnet", "camembert", "gpt2"])
def test_the_stated_limit_is_the_longest_post_that_runs(encoder, architecture):
    with pytest.raises(UserError, match="at most 64 tokens"):
        profile(encoder(architecture), max_length=65)
    family = parse_family(tiny.family(encoder(architecture), max_length=64, pooling="mean"))
    classifier = Classifier.pretrained(family, 3, 0)
    [post] = classifier.encode(["very " * 99])
    assert classifier.predict([post]).probabilities.shape == (1, 3)
    with pytest.raises((IndexError, RuntimeError)):
        classifier.predict([post + post[-1:]])


MARKERS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
PIECES = [(marker, 0.0) for marker in MARKERS] + [(piece, -5.0) for piece in ["▁<", "pad", *"▁<>/abdkmnpsu"]]


def generic_tokenizer():
    """As multilingual MiniLM's is saved: all of it in tokenizer.json."""
    backend = Tokenizer(models.Unigram(PIECES, unk_id=3))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    backend.add_special_tokens(MARKERS)
    return PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", unk_token="<unk>")


@pytest.mark.parametrize("make", [generic_tokenizer, lambda: XLMRobertaTokenizer(vocab=PIECES)])
def test_a_marker_that_is_also_a_word_piece_is_read_as_text(tmp_path, make):
    stock, ordinary = make(), ["a bad pad", "<b>  <pads> a<s ＜", "zebra"]
    stock.save_pretrained(folder := tiny.save_encoder(tmp_path / "source", "xlm-roberta"))
    save_encoder(*load_encoder(folder), tmp_path / "saved")
    for each in (folder, str(tmp_path / "saved")):
        tokenizer = load_encoder(each)[1]
        assert encode(tokenizer, ordinary, 64) == encode(stock, ordinary, 64)
        for marker in MARKERS:
            [post] = encode(tokenizer, [f"a {marker} b{marker}{marker}a"], 64)
            pieces = tokenizer.convert_ids_to_tokens([token for token in post if token >= len(MARKERS)])
            assert "".join(pieces) == f"▁a▁{marker}▁b{marker}{marker}a"


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert", "xlnet"])
def test_a_pair_is_read_as_the_stock_model_reads_it(encoder, architecture):
    network, tokenizer = load_encoder(encoder(architecture))
    [post] = encode(tokenizer, [pairs.joined("lovely garden", "you fool")], 16)
    inputs = tokenizer(
        "lovely garden",
        "you fool",
        return_tensors="pt",
        return_token_type_ids=architecture in ("bert", "xlnet"),
    )
    assert post == inputs["input_ids"][0].tolist()
    states = run_padded(network.eval(), [post], tokenizer.pad_token_id)[0]
    torch.testing.assert_close(states, network(**inputs).last_hidden_state[0])
    if packing.can_pack(network.config):
        torch.testing.assert_close(
            run_layers(
                network.encoder.layer, network.config, packing.embed(network, [post]), [len(post)], False
            ),
            states,
        )

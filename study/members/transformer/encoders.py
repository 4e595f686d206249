"""Loading a Hugging Face encoder, by name or folder, and checking that a family can train on it."""

import re
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Regex, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from study.core.errors import UserError
from study.core.hashing import digest, file_digest, top_files
from study.members.neural.blank import BlankWeights
from study.members.rows import Profile, Shape
from study.members.transformer import hub, int8
from study.members.transformer.packed.packing import POSITIONS_FOLLOW_PADDING_ID, can_pack
from study.members.transformer.padding import run_padded
from study.members.transformer.quiet import quiet
from study.text import pairs

if TYPE_CHECKING:
    from study.members.transformer.settings import EncoderFamily

INT8_WEIGHTS = "int8.safetensors"  # not the usual name, or transformers would load it as a model with gaps
PROBE_TOKENS = 16
MOST_NAMED = 5  # weights, in a message

_loading = threading.Lock()  # transformers patches torch for the whole process while it builds a model


@quiet()
def load_encoder(name: str, revision: str | None = None) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    folder = hub.whole_folder(name, revision)
    tokenizer = AutoTokenizer.from_pretrained(  # by name, which for a few models decides its class
        name, revision=folder.name, local_files_only=True, trust_remote_code=False
    )
    _read_markers_as_text(tokenizer)
    with _loading:
        encoder = _load_int8(folder) if (folder / INT8_WEIGHTS).is_file() else _load_float32(name, folder)
    types = getattr(encoder.config, "type_vocab_size", 0)
    has_types = types > 1 and "token_type_ids" in tokenizer.model_input_names
    if has_types or encoder.config.model_type == "xlnet":
        vars(encoder)["segment_end"] = tokenizer.sep_token_id  # for `packing.segments`
    return encoder, tokenizer


def _read_markers_as_text(tokenizer: PreTrainedTokenizerBase) -> None:
    """Split a word that spells a special token, as XLM-R and others also hold "<pad>" as a word piece."""
    markers = [
        token.content
        for number, token in tokenizer.added_tokens_decoder.items()
        if token.special
        and number in tokenizer.encode(token.content, add_special_tokens=False, split_special_tokens=True)
    ]
    if markers and (backend := getattr(tokenizer, "backend_tokenizer", None)):
        starts = "|".join(f"{re.escape(marker[0])}(?={re.escape(marker[1:])})" for marker in markers)
        steps = [backend.pre_tokenizer, pre_tokenizers.Split(Regex(starts), "merged_with_previous")]
        backend.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])


def _load_float32(name: str, folder: Path) -> PreTrainedModel:
    encoder: PreTrainedModel
    encoder, report = AutoModel.from_pretrained(
        folder,
        trust_remote_code=False,
        use_kernels=False,  # by default, transformers would also fetch and run kernels from the hub
        dtype=torch.float32,
        ignore_mismatched_sizes=True,  # so that the report names them
        output_loading_info=True,
    )
    # Many checkpoints have no pooler, which then trains from scratch as the head does.
    missing = {key for key in report["missing_keys"] if not key.startswith("pooler.")}
    unfit = missing | {key for key, *_ in report["mismatched_keys"]}
    if names := [key for key, _ in encoder.named_parameters() if key in unfit]:
        more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
        raise UserError(
            f'"{name}" lacks these weights, or has them in another shape than its config.json says: '
            f"{', '.join(names[:MOST_NAMED])}{more}.\n"
            "They would start at random. Save the whole encoder with save_pretrained, or name another."
        )
    # A .bin file keeps its tensors' layout, but fused AdamW and safetensors need each one plain and apart.
    seen = set()
    for weight in (*encoder.parameters(), *encoder.buffers()):
        if not weight.is_contiguous() or weight.data_ptr() in seen:
            weight.data = weight.data.clone(memory_format=torch.contiguous_format)
        seen.add(weight.data_ptr())
    return encoder


def _load_int8(folder: Path) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    with BlankWeights():
        encoder: PreTrainedModel = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
    int8.quantize(encoder)
    encoder.load_state_dict(load_file(folder / INT8_WEIGHTS))
    return encoder


@quiet()
def save_encoder(encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, folder: Path) -> None:
    tokenizer.save_pretrained(folder)
    if int8.is_quantized(encoder):
        encoder.config.save_pretrained(folder)
        save_file(encoder.state_dict(), folder / INT8_WEIGHTS)
    else:
        encoder.save_pretrained(folder)


def encode(tokenizer: PreTrainedTokenizerBase, texts: list[str], max_length: int) -> list[list[int]]:
    return [post or [tokenizer.unk_token_id or 0] for post in _tokens(tokenizer, texts, max_length)]


def is_truncated(tokenizer: PreTrainedTokenizerBase, texts: list[str], max_length: int) -> list[bool]:
    return [len(post) > max_length for post in _tokens(tokenizer, texts, max_length + 1)]


def _tokens(tokenizer: PreTrainedTokenizerBase, texts: list[str], most: int | None) -> list[list[int]]:
    # A post that spells out "[SEP]" or "<pad>" holds text, not the marker.
    read = partial(tokenizer.__call__, split_special_tokens=True, verbose=False)
    if not any(pairs.JOINT in text for text in texts):
        return list(read(texts, truncation=bool(most), max_length=most)["input_ids"])
    firsts, _, seconds = map(list, zip(*(text.rpartition(pairs.JOINT) for text in texts), strict=True))
    whole = read(firsts, seconds, return_special_tokens_mask=True)
    alone = read(firsts, add_special_tokens=False)
    found = zip(whole["input_ids"], whole["special_tokens_mask"], alone["input_ids"], strict=True)
    return [pairs.cut(post, markers, len(first), most or len(post)) for post, markers, first in found]


def profile(family: "EncoderFamily", texts: list[str], pooling: str) -> Profile:
    name = family.encoder
    try:
        revision = _revision(name, family.revision)
        encoder, tokenizer = load_encoder(name, revision)
    except UserError:
        raise
    except Exception as error:  # the hub, the file formats and transformers share no narrower base class
        raise _unloadable(name, error) from None
    if encoder.config.is_encoder_decoder:
        raise UserError(
            f'"{name}" is an encoder-decoder. Set `encoder` to an encoder such as BERT or RoBERTa.'
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f'"{name}" has no tokenizer files. Save its tokenizer there with save_pretrained.')
    longest = _longest(encoder)
    if 0 < longest < family.max_length:
        raise UserError(f'"{name}" reads at most {longest} tokens. Set max_length to {longest} or less.')
    if family.trunk_layers and not layers_above(family, encoder.config):
        pooling = "mean"
    if pooling_on(encoder.config, pooling) in ("pooler", "token") and _is_decoder(encoder, tokenizer):
        raise UserError(
            f'"{name}" is a decoder, whose first token sees nothing of the rest of a post. '
            "Set the family's pooling to `last` or `mean`."
        )
    posts = _tokens(tokenizer, texts, None)
    lengths = np.array([len(post) for post in posts])
    unknown = sum(token == tokenizer.unk_token_id for post in posts for token in post)
    unknown_share = unknown / max(int(lengths.sum()), 1)
    own = _own_parameters(family, encoder)
    shared = encoder.num_parameters() - own
    return Profile(revision, lengths, unknown_share, 4 * own, longest if longest > 0 else None, 4 * shared)


def _unloadable(name: str, error: Exception) -> UserError:
    cause = str(error).strip().partition("\n")[0]
    return UserError(
        f'The encoder "{name}" could not be loaded: {cause}\n'
        "Set `encoder` to a model on huggingface.co, such as google-bert/bert-base-uncased, or to "
        "a folder written by save_pretrained. If the name is right, check the network connection."
    )


def config_of(name: str, revision: str | None) -> PreTrainedConfig:
    try:
        config: PreTrainedConfig = AutoConfig.from_pretrained(
            hub.config_folder(name, revision), trust_remote_code=False
        )
    except Exception as error:
        raise _unloadable(name, error) from None
    return config


def shape_of(name: str, revision: str | None) -> Shape:
    config = config_of(name, revision)
    try:
        return Shape(config.num_hidden_layers, config.hidden_size, can_pack(config))
    except AttributeError as error:
        raise _unloadable(name, error) from None


def fetch(name: str, revision: str | None) -> None:
    """Download the encoder, unless it is here. Whatever goes wrong, `profile` will name."""
    with suppress(Exception):
        hub.whole_folder(name, revision)


def _longest(encoder: PreTrainedModel) -> int:
    """Return the most tokens that the encoder reads, or at most 0 if it has no limit."""
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)  # if it has a position, a post's positions follow it
    return getattr(encoder.config, "max_position_embeddings", 0) - (0 if padding is None else padding + 1)


def pooling_on(config: PreTrainedConfig, pooling: str) -> str:
    """Return the pooling to use on this encoder. XLNet's class token comes last."""
    return "last" if config.model_type == "xlnet" and pooling != "mean" else pooling


@torch.no_grad()
def _is_decoder(encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> bool:
    """Test whether the first state ignores the later tokens, since a config doesn't always say."""
    words = sorted(set(range(len(tokenizer))) - set(tokenizer.all_special_ids))
    one, other = words[0], words[len(words) // 2]
    posts = [[one] * PROBE_TOKENS, [one] + [other] * (PROBE_TOKENS - 1)]
    states, _ = run_padded(encoder.eval(), posts, tokenizer.pad_token_id or 0)
    return torch.allclose(states[0], states[PROBE_TOKENS], atol=1e-6)


def layers_above(family: "EncoderFamily", config: PreTrainedConfig) -> int:
    """Return how many layers lie above the family's frozen ones."""
    name, frozen, depth = family.encoder, family.trunk_layers, int(config.num_hidden_layers)
    if frozen == "all" or frozen == depth:
        return 0
    if frozen > depth:
        raise UserError(
            f'"{name}" has {depth} layers. Set {family.trunk_setting} to at most that, or to `all`.'
        )
    if not can_pack(config):
        raise UserError(
            f'"{name}" is a {config.model_type} model. Only these can be frozen in part: '
            f"{', '.join(POSITIONS_FOLLOW_PADDING_ID)}. Remove `{family.trunk_setting}`, or set it to `all`."
        )
    return depth - frozen


def _own_parameters(family: "EncoderFamily", encoder: PreTrainedModel) -> int:
    """Count the parameters that are not in a shared trunk."""
    if not family.trunk_layers:
        return encoder.num_parameters()
    above = layers_above(family, encoder.config)
    return above and above * sum(p.numel() for p in encoder.get_submodule("encoder.layer.0").parameters())


def _revision(name: str, revision: str | None) -> str:
    """Return a hub model's commit, or a hash of a folder's files."""
    if Path(name).is_dir():
        return digest([(file.name, file_digest(file)) for file in top_files(Path(name))])
    return hub.config_folder(name, revision).name

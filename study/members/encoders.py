"""Fetching a Hugging Face encoder, by name or folder, and checking that a family can train on it."""

from pathlib import Path
from typing import TYPE_CHECKING

import huggingface_hub
import numpy as np
import torch
import transformers
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from study.errors import UserError
from study.hashing import digest, file_digest, top_files
from study.members.packing import first_position
from study.members.rows import Survey

if TYPE_CHECKING:
    from study.members.transformer import TransformerFamily


def load_encoder(name: str, revision: str | None = None) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # every load would list the pretraining head as unused
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    return AutoModel.from_pretrained(
        name, revision=revision, trust_remote_code=False, dtype=torch.float32
    ), tokenizer


def survey(family: "TransformerFamily", texts: list[str]) -> Survey:
    name = family.encoder
    try:
        revision = _revision(name, family.revision)
        encoder, tokenizer = load_encoder(name, revision)
    except Exception as error:  # the hub, the file formats and transformers share no narrower base class
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f'The encoder "{name}" could not be loaded: {cause}\n'
            "Set `encoder` to a model on huggingface.co, such as google-bert/bert-base-uncased, or to "
            "a folder written by save_pretrained. If the name is right, check the network connection."
        ) from None
    if encoder.config.is_encoder_decoder:
        raise UserError(
            f'"{name}" is an encoder-decoder. Set `encoder` to an encoder such as BERT or RoBERTa.'
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f'"{name}" has no tokenizer files. Save its tokenizer there with save_pretrained.')
    longest = getattr(encoder.config, "max_position_embeddings", 0) - first_position(encoder.config)
    if 0 < longest < family.max_length:
        raise UserError(f'"{name}" reads at most {longest} tokens. Set max_length to {longest} or less.')
    posts = tokenizer(texts, split_special_tokens=True)["input_ids"]
    lengths = np.array([len(post) for post in posts])
    unknown = sum(post.count(tokenizer.unk_token_id) for post in posts)
    unknown_share = unknown / max(int(lengths.sum()), 1)
    return Survey(
        revision, lengths, unknown_share, 4 * encoder.num_parameters(), longest if longest > 0 else None
    )


def _revision(name: str, revision: str | None) -> str:
    """A hub model's commit, or a hash of a folder's files."""
    if Path(name).is_dir():
        return digest([(file.name, file_digest(file)) for file in top_files(Path(name))])
    return Path(huggingface_hub.hf_hub_download(name, "config.json", revision=revision)).parent.name

"""An encoder's files on this machine. The hub is asked only what the cache can't answer.

Given a name, transformers would ask at every load, and have a web service convert a .bin checkpoint.
"""

import json
from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError
from transformers import AutoTokenizer

from study.members.transformer.quiet import quiet

# In the order that transformers prefers them. An index lists the files of a checkpoint that has several.
WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
TOKENIZER = ("tokenizer_config.json", "tokenizer.json")  # which are fetched after its other files
VOCABULARIES = ("vocab.*", "*.model")


def config_folder(name: str, revision: str | None) -> Path:
    """Return a local encoder's folder, or else the cache's folder for its commit, which is named after it.

    A branch may have moved, so that takes one request. If it fails, the branch is where it last was.
    """
    if Path(name).is_dir():
        return Path(name)
    return Path(hf_hub_download(name, "config.json", revision=revision)).parent


@quiet()
def whole_folder(name: str, revision: str | None) -> Path:
    """Return the encoder's folder, after fetching its tokenizer and weights if they are missing."""
    folder = config_folder(name, revision)
    if not Path(name).is_dir():
        if not _has_tokenizer(name, folder):
            AutoTokenizer.from_pretrained(name, revision=folder.name, trust_remote_code=False)
        _fetch_weights(name, folder)
    return folder


def _has_tokenizer(name: str, folder: Path) -> bool:
    """Return whether the tokenizer is cached. A mirror records no absent files, but weights come last."""
    if all(try_to_load_from_cache(name, file, revision=folder.name) for file in TOKENIZER):
        return True
    return all(any(any(folder.glob(each)) for each in files) for files in (VOCABULARIES, WEIGHTS))


def _fetch_weights(name: str, folder: Path) -> None:
    for file in [file for file in WEIGHTS if (folder / file).exists()] or WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            found = Path(hf_hub_download(name, file, revision=folder.name))
            parts = json.loads(found.read_bytes())["weight_map"].values() if found.suffix == ".json" else ()
            for part in set(parts):
                hf_hub_download(name, part, revision=folder.name)
            return

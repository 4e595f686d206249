"""The default recipe: the spec that a bare table gets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from study.data.columns import infer_label, infer_text, require_column
from study.data.settings import Columns, Source
from study.data.table import read_table
from study.members.hardware import pick_device
from study.members.words import words
from study.spec import Spec
from study.spec.load import build_spec, overridden
from study.terminal import err

# By whether the posts are English, and whether there is an accelerator.
ENCODERS: dict[tuple[bool, bool], dict[str, Any]] = {
    (True, False): {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "pooling": "mean"},
    (False, False): {
        "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "pooling": "mean",
    },
    (True, True): {"encoder": "FacebookAI/roberta-base", "pooling": "token", "learning_rate": 2e-5},
    (False, True): {"encoder": "FacebookAI/xlm-roberta-base", "pooling": "token", "learning_rate": 2e-5},
}
TRAINING = {
    "normalize": "plain",
    "learning_rate": 1e-4,
    "batch_size": 32,
    "epochs": 4,
    "max_length": 128,
    "holdout": 0.1,
    "patience": 2,
    "stop_metric": "macro_f1",
}
ENGLISH_SHARE = (
    0.25  # of words that are English stop words: about 0.45 in English posts, under 0.15 in others
)
SAMPLE = 2000  # posts


def default_spec(path: Path, overrides: Sequence[str], tasks: Sequence[str]) -> Spec:
    """The table's spec, which is printed ready to edit. An override may name a task's key alone."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:60] or "posts"
    overrides = [
        f"tasks.{name}.{override}" if override.partition("=")[0] in Source.model_fields else override
        for override in overrides
    ]
    blocks: dict[str, Any] = {
        "name": name,
        "metric": "macro_f1",
        "tasks": {name: {"train": str(path.resolve()), "test_share": 0.15}},
        "families": {
            "bert": {"kind": "transformer", "encoder": "to be chosen"},
            "linear": {"kind": "linear", "normalize": "plain"},
        },
        "export": {"alias": "champion"},
    }
    stated = build_spec(blocks, path, [each for each in overrides if each.startswith(("tasks.", "launcher"))])
    columns, texts = _columns(path, stated.tasks[name])
    accelerated = pick_device(stated.launcher.device).type != "cpu"

    blocks["tasks"][name] |= columns
    blocks["families"]["bert"] |= TRAINING | ENCODERS[is_english(texts), accelerated]
    blocks["families"]["bert"]["members"] = 10 if accelerated else 5
    blocks["search"] = {"family": "bert", "trials": 8 if accelerated else 4, "seeds": 2 if accelerated else 1}
    blocks = overridden(blocks, overrides)
    spec = build_spec(blocks, path, tasks=tasks)
    err.print(f"# The default recipe for {path.name}. To change it, save it as {name}.yaml and run that.")
    err.print(yaml.safe_dump(blocks, sort_keys=False, allow_unicode=True))
    return spec


def _columns(path: Path, stated: Columns) -> tuple[dict[str, str], list[str]]:
    """The text and label columns, and a sample of the posts."""
    table = read_table(path, stated)
    places = {"text": stated.text, "label": stated.label, "id": stated.id, "group": stated.group}
    named = {key: require_column(table, place, key, path.name) for key, place in places.items() if place}
    text = named.get("text") or infer_text(table, path.name, named.values())
    label = named.get("label") or infer_label(table, path.name, {text, *named.values()})
    return {"text": text, "label": label}, list(table[text].sample(min(len(table), SAMPLE), random_state=0))


def is_english(texts: list[str]) -> bool:
    found = [word for text in texts for word in words(text[:1000]) if word[0].isalpha()]
    return sum(word in ENGLISH_STOP_WORDS for word in found) >= ENGLISH_SHARE * len(found)

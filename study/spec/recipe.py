"""The default recipe, fitted to the training posts and the hardware. docs/results.md has the evidence."""

from statistics import fmean
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from study.core.metrics import Metric
from study.members.words import words

# By whether the posts are English: the large encoder, and the small one.
ENCODERS = {
    True: ("FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"),
    False: ("FacebookAI/xlm-roberta-base", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
}
# On one core in float32, what a token costs a large member and two small ones: one for the search.
SECONDS_PER_TOKEN = {True: 2.3e-3, False: 3.3e-3}
BUDGET = 6600  # core seconds: an hour on two cores, less the trunk, the analysis and the export
MEMBERS = (2, 10)  # of each encoder
EPOCHS = (2, 10)
ROWS_TO_SEE = 15_000
MAX_LENGTH = 128
CHARACTERS_PER_TOKEN = 3.6
ENGLISH_SHARE = 0.25  # of words that are English stop words: about 0.45 in English, under 0.15 in others
SAMPLE = 2000  # posts, roughly


def default_recipe(posts: list[str], metric: Metric, accelerated: bool) -> dict[str, Any]:
    """A spec's blocks for two bags and the linear member, in a vote that fits nothing on dev."""
    sample = posts[:: max(1, len(posts) // SAMPLE)]
    english, epochs = is_english(sample), _within(EPOCHS, round(ROWS_TO_SEE / len(posts)))
    tokens = epochs * len(posts) * fmean(min(len(p) / CHARACTERS_PER_TOKEN + 2, MAX_LENGTH) for p in sample)
    affordable = int(BUDGET / (tokens * SECONDS_PER_TOKEN[english]))
    members = MEMBERS[1] if accelerated else _within(MEMBERS, affordable)

    def bag(encoder: str, **changes: Any) -> dict[str, Any]:
        return {
            "kind": "transformer",
            "encoder": encoder,
            "members": members,
            "normalize": ["plain", "lower", "cap_mentions"],
            "max_length": MAX_LENGTH,
            "class_weights": metric == "macro_f1",
            "learning_rate": 1e-4,
            "batch_size": 32,
            "epochs": epochs,
            "warmup": 0.1,
            "holdout": 0.1,
            "patience": 3,
            "stop_metric": "macro_f1",
        } | changes

    large, small = ENCODERS[english]
    depth = {"learning_rate": 2e-5} if accelerated else {"frozen_layers": 8}
    return {
        "families": {
            "large": bag(large, pooling="token", **depth),
            "small": bag(small, pooling="mean"),
            "linear": {"kind": "linear", "normalize": "plain"},
        },
        # With the two members that confirm its winner, the search costs what the small bag does.
        "search": {"family": "small", "trials": max(2, members - 2), "seeds": 2 if accelerated else 1},
        "combiners": ["family", {"kind": "family", "families": ["large", "small"]}],
        "analysis": {"choose": "best"},
    }


def is_english(texts: list[str]) -> bool:
    found = [word for text in texts for word in words(text[:1000]) if word[0].isalpha()]
    return sum(word in ENGLISH_STOP_WORDS for word in found) >= ENGLISH_SHARE * len(found)


def _within(limits: tuple[int, int], value: int) -> int:
    return min(max(value, limits[0]), limits[1])

"""The default recipes, fitted to the training posts and the hardware. docs/results.md has the evidence."""

from statistics import fmean
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from study.core.metrics import Metric
from study.members.words import words
from study.spec.model import Spec, Task

# By whether the posts are English: the large encoder, and the small one.
ENCODERS = {
    True: ("FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"),
    False: ("FacebookAI/xlm-roberta-base", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
}
SENTENCE_ENCODERS = {
    True: "sentence-transformers/all-mpnet-base-v2",
    False: "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
}
# With a time limit, English posts also get these, which beat others of their size when mostly frozen.
E5 = {"medium": "intfloat/e5-small-v2", "large": "intfloat/e5-base-v2"}
FROZEN = ("small", "medium", "sentence", "large")
TUNED = {True: ("medium", "large", "small"), False: ("small", "large")}
TIME, FOLDS = "10m", 4  # folds that divide among two or four workers, and into halves
MOST_FOLDED = (15_000, 3_000_000)  # rows, and characters
MOST_DEV = 5000  # rows that are carved from a larger table

# The fixed recipe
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


def timed_recipe(stated: Spec, posts: list[str], several: bool = False) -> dict[str, Any]:
    """A spec's blocks for the planner: the families in the order of what they gain for their cost."""
    english = is_english(posts[:: max(1, len(posts) // SAMPLE)])
    is_large, metric = len(posts) > MOST_FOLDED[0], next(iter(stated.tasks.values())).metric
    large, small = ENCODERS[english]
    encoders = {"small": small, "sentence": SENTENCE_ENCODERS[english], "large": large} | (
        E5 if english else {}
    )
    # With several labels, each one's threshold does what class weights would.
    weights = {"class_weights": metric == "macro_f1" and not several}
    shared = {"normalize": ["undisguise", "plain", "cap_mentions"], **weights}
    frozen = {"kind": "frozen", **shared}
    tuned = {
        "kind": "transformer",
        **shared,
        "members": 4,
        "pooling": "mean",
        "fitted_head": True,
        "epochs": 3,
        "batch_size": 32 if is_large else 16,
        "learning_rate": 1e-4,
        "warmup": 0.1,
        "holdout": 0,
        "patience": None,
    }
    depth = {"learning_rate": 2e-5} if is_accelerated(stated) else {"frozen_layers": 8}
    rates = {"learning_rate": {"low": 2e-5, "high": 2e-4, "log": True}, "epochs": [2, 3, 5]}
    families = {
        "linear": {"kind": "linear", "normalize": ["undisguise", "plain"], **(weights if several else {})}
    }
    families |= {
        f"frozen-{size}": frozen | {"encoder": encoders[size]} for size in FROZEN if size in encoders
    }
    families |= {size: tuned | {"encoder": encoders[size]} for size in TUNED[english]}
    families["large"] |= depth
    searched = TUNED[english][0]
    if is_large:  # on so many rows, tuning a small encoder gains more than reading with any
        families = {name: families[name] for name in ("linear", "small")} | families
    return {
        "time": TIME,
        "families": families,
        "passages": {},
        "search": {"family": searched, "trials": 6, "seeds": 2, "space": rates | {"max_length": None}},
        "combiners": ["weighted"],
        "analysis": {"choose": "safest"},
        "launcher": {"kind": "mixed"},
    }


def split_of(task: Task, posts: list[str], has_dev: bool = False) -> dict[str, Any]:
    """The task's keys for dev. Folds cost three times the training, which a large table needn't pay."""
    if task.solid or {"dev_share", "folds"} & task.model_fields_set:
        return {}
    if len(posts) <= MOST_FOLDED[0] and sum(map(len, posts)) <= MOST_FOLDED[1]:
        return {"folds": FOLDS}
    return (
        {}
        if task.dataset or has_dev
        else {"dev_share": min(task.dev_share, round(MOST_DEV / len(posts), 4) or 1e-4)}
    )


def is_accelerated(stated: Spec) -> bool:
    from study.members.neural.hardware import pick_device

    return pick_device(stated.launcher.device).type != "cpu"


def default_recipe(posts: list[str], metric: Metric, accelerated: bool) -> dict[str, Any]:
    """A spec's blocks for a fixed plan: two bags and the linear member, in a plain vote."""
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

"""The models that the bank holds answers of, and the tables that each is tried on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmarks.bank.tables import Table
from study.members.base import Family
from study.members.kinds import parse_family
from study.members.sparse.linear import QUICK
from study.recipe.default import ordered_encoders
from study.recipe.encoders import BASE_FINE_TUNE as BASE
from study.recipe.encoders import FROZEN
from study.recipe.encoders import SMALL_FINE_TUNE as SMALL
from study.recipe.facts import TableFacts

STEPS = ["undisguise", "plain", "cap_mentions"]
BY_KIND: dict[str, dict[str, Any]] = {
    "linear": {"normalize": STEPS[:2]},
    "frozen": {"normalize": STEPS, "int8": True},
    "transformer": {"normalize": STEPS, "batch_size": 16},
}
LARGE = BASE | {"epochs": 3, "learning_rate": 5e-5}
NO_DECAY = {"layer_decay": 1, "learning_rate": 1.2e-4}  # which is the mean of the twelve decayed rates

WITHOUT_OWN = ("bn", "el", "hi", "tr")  # the languages for which the recipe has no encoder of their own
ENGLISH, OTHERS = ("en",), ("de", "zh", *WITHOUT_OWN)
MINILM, MPNET = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
E5_SMALL, E5_BASE, E5_LARGE = (f"intfloat/e5-{size}-v2" for size in ("small", "base", "large"))
MULTI_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTI_MPNET = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
GERMAN, CHINESE = "google-bert/bert-base-german-cased", "google-bert/bert-base-chinese"


@dataclass(frozen=True)
class Candidate:
    settings: dict[str, Any]
    encoder: str | None = None
    languages: tuple[str, ...] = ENGLISH + OTHERS
    most_rows: int = 10_000  # beyond which ten minutes could not pay for it

    @cached_property
    def family(self) -> Family:
        encoder = {"encoder": self.encoder} if self.encoder else {}
        return parse_family(self.settings | BY_KIND[self.settings["kind"]] | encoder)

    @property
    def is_fine_tune(self) -> bool:
        return bool(self.settings["kind"] == "transformer")

    def suits(self, table: Table) -> bool:
        return table.language in self.languages and table.rows <= self.most_rows


# The cheapest come first, as the bank is filled in this order.
CANDIDATES = {
    "tfidf": Candidate({"kind": "linear"} | QUICK),
    "frozen-minilm": Candidate(FROZEN, MINILM, ENGLISH),
    "frozen-multi-minilm": Candidate(FROZEN, MULTI_MINILM, OTHERS),
    "frozen-e5-small": Candidate(FROZEN, E5_SMALL, ENGLISH),
    "frozen-e5-base": Candidate(FROZEN, E5_BASE, ENGLISH),
    "frozen-multi-mpnet": Candidate(FROZEN, MULTI_MPNET, OTHERS),
    "frozen-german": Candidate(FROZEN, GERMAN, ("de",)),
    "frozen-chinese": Candidate(FROZEN, CHINESE, ("zh",)),
    "frozen-mpnet": Candidate(FROZEN, MPNET, ENGLISH),
    "minilm": Candidate(SMALL, MINILM, ENGLISH),
    "e5-small": Candidate(SMALL, E5_SMALL, ENGLISH),
    "e5-small-soup": Candidate(SMALL | {"soup": 3}, E5_SMALL, ENGLISH, 1000),
    "e5-small-no-decay": Candidate(SMALL | NO_DECAY, E5_SMALL, ENGLISH, 2000),
    "multi-minilm": Candidate(SMALL, MULTI_MINILM, OTHERS),
    "multi-mpnet-top": Candidate(SMALL | {"frozen_layers": 8}, MULTI_MPNET, WITHOUT_OWN),
    "e5-base": Candidate(BASE, E5_BASE, ENGLISH, 4000),
    "german": Candidate(BASE, GERMAN, ("de",)),
    "chinese": Candidate(BASE, CHINESE, ("zh",)),
    "multi-mpnet": Candidate(BASE, MULTI_MPNET, OTHERS),
    "multi-bert": Candidate(BASE, "google-bert/bert-base-multilingual-cased", WITHOUT_OWN),
    "e5-base-half": Candidate(BASE | {"frozen_layers": 6, "epochs": 1}, E5_BASE, ENGLISH, 4000),
    "e5-base-half-long": Candidate(BASE | {"frozen_layers": 6}, E5_BASE, ENGLISH, 1500),
    "e5-base-top": Candidate(SMALL | {"frozen_layers": 8}, E5_BASE, ENGLISH, 4000),
    "e5-base-long": Candidate(BASE | {"epochs": 5, "learning_rate": 5e-5}, E5_BASE, ENGLISH, 700),
    "roberta-base": Candidate(BASE, "FacebookAI/roberta-base", ENGLISH, 4000),
    "frozen-e5-large": Candidate(FROZEN, E5_LARGE, ENGLISH, 1500),
    "e5-large": Candidate(LARGE, E5_LARGE, ENGLISH, 700),
}
# The candidates that could take the place of one of the recipe's, each with that one
ALTERNATIVES = [
    ("frozen-e5-large", "frozen-e5-base"),
    ("e5-small-soup", "e5-small"),
    ("e5-small-no-decay", "e5-small"),
    ("e5-base-half", "e5-small"),
    ("e5-base-half", "e5-base"),
    ("e5-base-half-long", "e5-base"),
    ("e5-base-top", "e5-base"),
    ("e5-base-long", "e5-base"),
    ("roberta-base", "e5-base"),
    ("e5-large", "e5-base"),
]


def recipe_candidates(table: Table) -> dict[str, str]:
    """Return the candidate that is each of the recipe's families on a table, in the recipe's order."""
    facts = TableFacts(table.rows, 0, table.recipe_language)
    return {"linear": "tfidf"} | {
        family: name
        for family, encoder in ordered_encoders(facts, has_gpu=False).items()
        for name, candidate in CANDIDATES.items()
        if (candidate.encoder, candidate.settings) == (encoder.name, encoder.settings)
    }

"""What the recipe needs to know of a table."""

import random
from collections.abc import Sequence
from typing import NamedTuple, Self

import regex

from study.data.annotators.votes import VOTES
from study.data.reading import RawSplits

SAMPLE, LONGEST = 2000, 1000  # posts, and characters of each
NAMES_AND_LINKS = regex.compile(r"[@#]\w+|(?:https?://|www\.)\S+")
AS_ENGLISH = ("en", "pcm", "zxx")  # slang is often taken for Nigerian Pidgin, and `zxx` is no language
CLEAR_LEAD = 8  # in log-likelihood. A few English keywords often lean to another language, but by less
FOREIGN_SHARE = 0.1  # of posts. English tables have up to 0.04, and romanised Hindi has 0.6


class TableFacts(NamedTuple):
    rows: int
    characters: int
    is_english: bool
    has_label_sets: bool = False
    has_dev: bool = False
    classes: int = 2  # or distinct sets of labels
    has_votes: bool = False

    @classmethod
    def of(cls, reading: RawSplits) -> Self:
        rows = reading.splits["train"]
        posts = rows["text"].tolist()
        size, classes = (len(posts), sum(map(len, posts))), rows["label"].replace("", None).nunique()
        return cls(
            *size, is_english(posts), reading.multilabel, "dev" in reading.splits, classes, VOTES in rows
        )


def is_english(texts: Sequence[str]) -> bool:
    """Return whether so few posts are clearly in another language that an English encoder will do."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)  # not the module's own, which is never freed
    sample = random.Random(0).sample(texts, min(len(texts), SAMPLE))
    posts = (NAMES_AND_LINKS.sub(" ", text[:LONGEST]).lower() for text in sample)
    ranks = (dict(identifier.rank(post)) for post in posts if any(map(str.isalpha, post)))
    leads = [max(rank.values()) - max(rank[language] for language in AS_ENGLISH) for rank in ranks]
    return sum(lead > CLEAR_LEAD for lead in leads) <= FOREIGN_SHARE * len(leads)

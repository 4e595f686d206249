"""What the recipe needs to know of a table."""

import random
from collections.abc import Sequence
from typing import NamedTuple, Self

import regex

from study.data.annotators.votes import VOTES
from study.data.reading import RawSplits

SAMPLE, LONGEST = 2000, 1000  # posts, and characters of each
NAMES_AND_LINKS = regex.compile(r"[@#]\w+|(?:https?://|www\.)\S+")
# The languages that have encoders of their own, with those that their posts are often taken for
LANGUAGES = {"en": ("en", "pcm"), "de": ("de", "lb"), "zh": ("zh", "wuu", "yue")}
NO_LANGUAGE = "zxx"
CLEAR_LEAD = 8  # in log-likelihood. A few English keywords often lean to another language, but by less
FOREIGN_SHARE = 0.1  # of posts. English tables have up to 0.04, and romanised Hindi has 0.6


class TableFacts(NamedTuple):
    rows: int
    characters: int
    language: str | None  # None for a mixture, or for one that is not among `LANGUAGES`
    has_label_sets: bool = False
    has_dev: bool = False
    classes: int = 2  # or distinct sets of labels
    has_votes: bool = False
    rarest_share: float = 0.5  # of the rows that the smallest class has
    largest_group_share: float = 0

    @classmethod
    def of(cls, raw: RawSplits) -> Self:
        rows = raw.splits["train"]
        posts, shares = rows["text"].tolist(), rows["label"].replace("", None).value_counts(normalize=True)
        groups = rows["group"].replace("", None).value_counts() / len(rows) if "group" in rows else []
        return cls(
            rows=len(posts),
            characters=sum(map(len, posts)),
            language=language_of(posts),
            has_label_sets=raw.multilabel,
            has_dev="dev" in raw.splits,
            classes=len(shares),
            has_votes=VOTES in rows,
            rarest_share=min(shares, default=1),
            largest_group_share=max(groups, default=0),
        )


def language_of(texts: Sequence[str]) -> str | None:
    """Return the first of `LANGUAGES` from which so few posts clearly differ that its encoders will do."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)  # not the module's own, which is never freed
    sample = random.Random(0).sample(texts, min(len(texts), SAMPLE))
    posts = (NAMES_AND_LINKS.sub(" ", text[:LONGEST]).lower() for text in sample)
    ranks = [dict(identifier.rank(post)) for post in posts if any(map(str.isalpha, post))]
    for language, alike in LANGUAGES.items():
        leads = [max(rank.values()) - max(rank[each] for each in (*alike, NO_LANGUAGE)) for rank in ranks]
        if sum(lead > CLEAR_LEAD for lead in leads) <= FOREIGN_SHARE * len(leads):
            return language
    return None

"""What the recipe needs to know of a table."""

from typing import NamedTuple, Self

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from study.data.reading import Reading
from study.members.words import words

ENGLISH_SHARE = 0.25  # of words that are English stop words: about 0.45 in English, under 0.15 in others
SAMPLE = 2000  # posts, roughly


class TableFacts(NamedTuple):
    rows: int
    characters: int
    is_english: bool
    has_label_sets: bool = False
    has_dev: bool = False

    @classmethod
    def of(cls, reading: Reading) -> Self:
        posts = reading.splits["train"]["text"].tolist()
        english = is_english(posts[:: max(1, len(posts) // SAMPLE)])
        return cls(len(posts), sum(map(len, posts)), english, reading.several, "dev" in reading.splits)


def is_english(texts: list[str]) -> bool:
    found = [word for text in texts for word in words(text[:1000]) if word[0].isalpha()]
    return sum(word in ENGLISH_STOP_WORDS for word in found) >= ENGLISH_SHARE * len(found)

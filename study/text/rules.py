"""Rules that name terms or whole posts, and finding those that a post matches."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import regex

from study.core.hashing import digest
from study.core.spelling import casefold
from study.text import pairs
from study.text.steps.gaps import close_every_gap
from study.text.steps.leet import read_every_leet
from study.text.steps.undisguise import undisguise

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word, a symbol such as an emoji, or one letter of a script that has no spaces
_WORD = regex.compile(
    rf"[{_UNSPACED}&&\p{{L}}]\p{{M}}*|\p{{S}}|[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}--[{_UNSPACED}]]\p{{M}}]*",
    regex.V1,
)


class Rule(NamedTuple):
    name: str  # as an answer gives it
    label: str | None  # None sends the post to review
    term: str = ""
    post: str = ""  # a hash, since a model's files hold no post

    @classmethod
    def for_term(cls, term: str, label: str | None) -> Self:
        return cls(term, label, term=term)

    @classmethod
    def for_post(cls, name: str, post: str, label: str | None) -> Self:
        return cls(name, label, post=_post_hash(undisguise(post)))


def words_of(text: str) -> tuple[str, ...]:
    """Split a text into words, without its case or punctuation."""
    return tuple(_WORD.findall(casefold(text)))


class Matcher:
    """Finds the rules that a post matches, by lookups whose number depends only on the post."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._by_post: dict[str, list[int]] = defaultdict(list)
        self._by_words: dict[tuple[str, ...], list[int]] = {}  # with every start of a term
        for number, rule in enumerate(rules):
            if rule.post:
                self._by_post[rule.post].append(number)
            for words in filter(None, {words_of(rule.term), words_of(undisguise(rule.term))}):
                for end in range(1, len(words) + 1):
                    self._by_words.setdefault(words[:end], [])
                self._by_words[words].append(number)

    def matches(self, post: str) -> list[Rule]:
        """Return the rules for the whole post, and then those for its terms, in their stated order.

        Of a pair, only the second text is read, as another author wrote the first.
        """
        text = pairs.parts(post)[-1]
        plain = undisguise(text)
        # A term may be in no dictionary, which `undisguise` goes by.
        spellings = {text, plain, read_every_leet(close_every_gap(text)), read_every_leet(plain)}
        terms = {number for spelling in spellings for number in self._terms_in(words_of(spelling))}
        whole = self._by_post.get(_post_hash(plain), []) if self._by_post else []
        return [self.rules[number] for number in [*whole, *sorted(terms)]]

    def _terms_in(self, words: tuple[str, ...]) -> list[int]:
        found = []
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if (numbers := self._by_words.get(words[start:end])) is None:
                    break
                found += numbers
        return found


def _post_hash(undisguised: str) -> str:
    return digest(casefold(undisguised))

"""Which posts are copies of one another, in time that grows in step with the rows."""

import html
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import regex
from rensa import RMinHash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from study.core.metrics import Flags, Ints
from study.text import pairs

FEWEST_WORDS = 10  # in a shorter post, another word makes another post
LONGEST_STOCK = 4  # words of a post such as "thanks a lot", which people write without copying
MOST_WORDS = 2000  # that are compared
SIMILAR = 0.55  # the share of their word pairs that near copies have in common
BANDS, BAND = 32, 3  # MinHash values. Near copies agree on all those of some band
AT_ONCE = 2000  # posts
CROWD = 0.1  # of the posts. So many alike have a footer or a template in common
FEWEST_CROWD = 20
OWN_PAIRS = 4  # what two changed words add to a post

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\pL\pM\pN]--[{UNSPACED}\ufe0f]]+")
ASCII_GAPS = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
# What changes as a post is passed on: a retweet's prefix, mentions, links and the stand-ins for those.
ADDRESSING = regex.compile(
    r"(?a)(?:\b(?:rt|via):? *)?@\w+|^\W*rt\b|(?:https?://|www\.)[!-~]+|\[(?:user|url)\]|\burl\b"
)
APOSTROPHES = regex.compile(r"['’‘`´ʼ\p{Cf}]")


def copy_numbers(texts: Sequence[str]) -> Ints:
    """A number for each post, which its copies and near copies share. Pairs must be alike in both texts."""
    if any(pairs.JOINT in text for text in texts):
        first, _, second = zip(*(text.partition(pairs.JOINT) for text in texts), strict=True)
        return within(_numbers(first), _numbers(second))
    return _numbers(texts)


def are_stock(texts: Sequence[str]) -> Flags:
    return np.array([_bare(text).count(" ") < LONGEST_STOCK for text in texts], bool)


def within(outer: Ints, inner: Ints) -> Ints:
    """A number for each combination of the two."""
    return np.asarray(pd.factorize(outer.astype(np.int64) * (inner.max(initial=0) + 1) + inner)[0])


def linked(size: int, one: Ints, other: Ints) -> Ints:
    """For items that are tied in pairs, a number for each set of them that hangs together."""
    ties = coo_array((np.ones(len(one), bool), (one, other)), shape=(size, size))
    return np.asarray(connected_components(ties, directed=False)[1])


def _numbers(texts: Sequence[str]) -> Ints:
    rows, distinct = pd.factorize(np.array(texts, object))
    forms, posts = pd.factorize(np.array(list(map(_bare, distinct)), object))
    numbers = np.arange(len(posts))
    long = np.flatnonzero([post.count(" ") >= FEWEST_WORDS - 1 for post in posts])
    numbers[long] = len(posts) + _near(posts[long].tolist(), len(posts))
    return np.asarray(pd.factorize(numbers[forms][rows])[0])


def _bare(text: str) -> str:
    """The post's words alone. One that has none is known by its emoji, or else by its links."""
    folded = unicodedata.normalize("NFKC", APOSTROPHES.sub("", html.unescape(text))).casefold()
    said = ADDRESSING.sub(" ", folded)
    return _words(said) or "".join(said.split()).strip(":") or "".join(folded.split())


def _words(text: str) -> str:
    """As `WORD` finds them, but it is slow, so it reads only what is not ASCII."""
    parts = text.encode(errors="replace").translate(ASCII_GAPS).decode().split()
    words = (part if part.isascii() else " ".join(WORD.findall(part)) for part in parts)
    return " ".join(filter(None, words))


def _word_pairs(post: str) -> list[str]:
    return list(map(" ".join, pairwise(["", *post.split(" ", MOST_WORDS)[:MOST_WORDS], ""])))


def _near(posts: list[str], total: int) -> Ints:
    """Posts in a crowd are compared again, by what the crowd does not have in common."""
    numbers = _similar(posts, _word_pairs)
    crowd = np.flatnonzero(np.bincount(numbers)[numbers] > max(FEWEST_CROWD, CROWD * total))
    if not len(crowd):
        return numbers
    sample = crowd[:: -(-len(crowd) // AT_ONCE)]
    uses = Counter(pair for at in sample for pair in set(_word_pairs(posts[at])))
    common = {pair for pair, count in uses.items() if count > max(CROWD * len(sample), FEWEST_CROWD / 2)}

    def own(post: str) -> list[str]:
        return [pair for pair in _word_pairs(post) if pair not in common]

    sizes = np.array([len(own(posts[at])) for at in crowd])
    # One post with a word changed in each copy, as spam is, stays together unless the table has little else.
    apart = crowd if (sizes <= OWN_PAIRS).sum() > total / 2 else crowd[sizes > OWN_PAIRS]
    numbers[apart] = len(posts) + apart
    again = crowd[sizes >= FEWEST_WORDS]
    found = _similar([posts[at] for at in again], own)
    is_few = np.bincount(found)[found] <= max(FEWEST_CROWD, CROWD * total)  # or else they are a chain
    numbers[again[is_few]] = 2 * len(posts) + found[is_few]
    return numbers


def _similar(posts: list[str], pieces: Callable[[str], list[str]]) -> Ints:
    """In each band, a post is compared with one neighbour that agrees there, and never with all of them."""
    signatures = np.empty((len(posts), BANDS * BAND), np.uint16)  # the low bits tell values apart well enough
    for start in range(0, len(posts), AT_ONCE):
        sets = list(map(pieces, posts[start : start + AT_ONCE]))
        digests = RMinHash.digests_from_token_sets(sets, BANDS * BAND, 0)
        signatures[start : start + AT_ONCE] = np.array(digests, np.uint32)
    numbers: Ints = np.arange(len(posts))
    for band in np.split(signatures, BANDS, axis=1):
        keys = band.astype(np.int64) @ (1 << 16 * np.arange(BAND))
        order = np.argsort(keys, kind="stable")
        one, other = order[:-1], order[1:]
        to_compare = (keys[one] == keys[other]) & (numbers[one] != numbers[other])
        one, other = one[to_compare], other[to_compare]
        if (alike := (signatures[one] == signatures[other]).mean(1) >= SIMILAR).any():
            numbers = linked(len(posts), numbers[one[alike]], numbers[other[alike]])[numbers]
    return numbers

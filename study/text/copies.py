"""Finding duplicate and near-duplicate posts (copies) with MinHash, in time that is linear in the rows."""

import hashlib
import html
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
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
LONGEST_STOCK = 4  # words of a stock phrase such as "thanks a lot", which people write without copying
MOST_WORDS = 2000  # that are compared
# Near copies share over about 55% of their bigrams, and so agree on the hashes of enough bands of MinHash
# values. A band's hash holds no word, but whoever knows much of a post can test guesses at the rest.
BANDS, BAND, AGREEING, BITS = 48, 3, 8, 20
MIXING = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
EXACT = 2  # the first columns of a fingerprint, which hash all of the post's words
BATCH_SIZE = 2000  # posts
CROWD = 0.1  # of the posts. A larger cluster, or crowd, only has a footer or a template in common
FEWEST_CROWD = 20
EDIT_BIGRAMS = 4  # the bigrams that two changed words add to a post

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\pL\pM\pN]--[{UNSPACED}\ufe0f]]+")
ASCII_GAPS = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
# What changes as a post is passed on: a retweet's prefix, mentions, links and their placeholders.
ADDRESSING = regex.compile(
    r"(?a)(?:\b(?:rt|via):? *)?@\w+|^\W*rt\b|(?:https?://|www\.)[!-~]+|\[(?:user|url)\]|\burl\b"
)
APOSTROPHES = regex.compile(r"['’‘`´ʼ\p{Cf}]")


def copy_numbers(texts: Sequence[str]) -> Ints:
    """Number the posts, so that copies and near copies share a number. Pairs must be alike in both texts."""
    return cluster_fingerprints(fingerprints(texts))


def fingerprints(texts: Sequence[str]) -> Ints:
    """Hash the posts, as (posts, texts of a post, columns). A short post has zeros for its bands."""
    if any(pairs.JOINT in text for text in texts):
        first, _, second = zip(*(text.partition(pairs.JOINT) for text in texts), strict=True)
        return np.stack([_fingerprints(first), _fingerprints(second)], 1)
    return _fingerprints(texts)[:, None]


def cluster_fingerprints(prints: Ints) -> Ints:
    """Return a cluster number for each fingerprint, which copies and near copies share."""
    return reduce(combine_codes, map(_cluster_texts, prints.swapaxes(0, 1)))


def cluster_jointly(*sets: Ints) -> list[Ints]:
    """Cluster several sets of fingerprints as one. A pair is never a copy of a single text."""
    alike = [each if each.shape[1] == sets[0].shape[1] else sets[0][:0] for each in sets]
    return np.split(cluster_fingerprints(np.concatenate(alike)), np.cumsum(list(map(len, alike)))[:-1])


def are_among(prints: Ints, known: Ints) -> Flags:
    """Mark the fingerprints that are of a copy or a near copy of a known post."""
    numbers, known_numbers = cluster_jointly(prints, known)
    return np.isin(numbers, known_numbers)


def are_repeats(prints: Ints) -> Flags:
    """Mark each fingerprint that is of a copy or a near copy of an earlier one."""
    return np.asarray(pd.Index(cluster_fingerprints(prints)).duplicated())


def are_stock_phrases(texts: Sequence[str]) -> Flags:
    return np.array([_canonical_form(text).count(" ") < LONGEST_STOCK for text in texts], bool)


def combine_codes(outer: Ints, inner: Ints) -> Ints:
    """Return a code for each distinct combination of the two arrays' codes."""
    return np.asarray(pd.factorize(outer.astype(np.int64) * (inner.max(initial=0) + 1) + inner)[0])


def component_labels(size: int, one: Ints, other: Ints) -> Ints:
    """Return each node's connected component, in the graph with edges from `one` to `other`."""
    edges = coo_array((np.ones(len(one), bool), (one, other)), shape=(size, size))
    return np.asarray(connected_components(edges, directed=False)[1])


def _fingerprints(texts: Sequence[str]) -> Ints:
    rows, distinct = pd.factorize(np.array(texts, object))
    forms, posts = pd.factorize(np.array(list(map(_canonical_form, distinct)), object))
    digests = b"".join(
        hashlib.blake2b(post.encode(errors="replace"), digest_size=8).digest() for post in posts
    )
    prints = np.zeros((len(posts), EXACT + BANDS), np.uint32)
    prints[:, :EXACT] = np.frombuffer(digests, "<u4").reshape(-1, EXACT)
    long = np.flatnonzero([post.count(" ") >= FEWEST_WORDS - 1 for post in posts])
    prints[long, EXACT:] = _distinctive_bands(posts[long].tolist(), len(posts))
    return np.asarray(prints[forms][rows])


def _cluster_texts(prints: Ints) -> Ints:
    exact = combine_codes(pd.factorize(prints[:, 0])[0], pd.factorize(prints[:, 1])[0])
    long = np.flatnonzero(prints[:, EXACT:].any(1))
    near = _cluster_bands(prints[long, EXACT:])
    firsts = long[np.unique(near, return_index=True)[1][near]]
    return np.asarray(pd.factorize(component_labels(len(prints), exact[long], exact[firsts])[exact])[0])


def _canonical_form(text: str) -> str:
    """Reduce a post to its words. One that has none is known by its emoji, or else by its links."""
    lowered = unicodedata.normalize("NFKC", APOSTROPHES.sub("", html.unescape(text))).casefold()
    said = ADDRESSING.sub(" ", lowered)
    return _words(said) or "".join(said.split()).strip(":") or "".join(lowered.split())


def _words(text: str) -> str:
    """Return the words that `WORD` finds. It is slow, so it is run only on what is not ASCII."""
    parts = text.encode(errors="replace").translate(ASCII_GAPS).decode().split()
    words = (part if part.isascii() else " ".join(WORD.findall(part)) for part in parts)
    return " ".join(filter(None, words))


def _bigrams(post: str) -> list[str]:
    return list(map(" ".join, pairwise(["", *post.split(" ", MOST_WORDS)[:MOST_WORDS], ""])))


def _distinctive_bands(posts: list[str], total: int) -> Ints:
    """Hash the posts' bigrams into bands. For a post in a crowd, leave out the crowd's common bigrams."""
    numbers = _cluster_bands(bands := _bands(posts, _bigrams))
    crowd = np.flatnonzero(np.bincount(numbers)[numbers] > max(FEWEST_CROWD, CROWD * total))
    if not len(crowd):
        return bands
    sample = crowd[:: -(-len(crowd) // BATCH_SIZE)]
    uses = Counter(bigram for at in sample for bigram in set(_bigrams(posts[at])))
    common = {bigram for bigram, count in uses.items() if count > max(CROWD * len(sample), FEWEST_CROWD / 2)}

    def uncommon_bigrams(post: str) -> list[str]:
        return [bigram for bigram in _bigrams(post) if bigram not in common]

    sizes = np.array([len(uncommon_bigrams(posts[at])) for at in crowd])
    # One post with a word changed in each copy, as spam is, stays together unless the table has little else.
    separated = crowd if (sizes <= EDIT_BIGRAMS).sum() > total / 2 else crowd[sizes > EDIT_BIGRAMS]
    bands[separated] = 0
    again = crowd[sizes >= FEWEST_WORDS]
    found = _cluster_bands(reduced := _bands([posts[at] for at in again], uncommon_bigrams))
    is_few = np.bincount(found)[found] <= max(FEWEST_CROWD, CROWD * total)  # or else they are a chain
    bands[again[is_few]] = reduced[is_few]
    return bands


def _bands(posts: list[str], pieces: Callable[[str], list[str]]) -> Ints:
    bands = np.empty((len(posts), BANDS), np.uint32)
    for start in range(0, len(posts), BATCH_SIZE):
        sets = list(map(pieces, posts[start : start + BATCH_SIZE]))
        values = np.array(RMinHash.digests_from_token_sets(sets, BANDS * BAND, 0), np.uint64)
        bands[start : start + BATCH_SIZE] = values.reshape(-1, BANDS, BAND) @ MIXING >> np.uint64(64 - BITS)
    return bands


def _cluster_bands(bands: Ints) -> Ints:
    """Cluster posts by their bands. In each band, a post is compared with only one neighbour that agrees."""
    numbers: Ints = np.arange(len(bands))
    for keys in bands.T:
        order = np.argsort(keys, kind="stable")
        one, other = order[:-1], order[1:]
        to_compare = (keys[one] == keys[other]) & (numbers[one] != numbers[other])
        one, other = one[to_compare], other[to_compare]
        if (alike := (bands[one] == bands[other]).sum(1) >= AGREEING).any():
            numbers = component_labels(len(bands), numbers[one[alike]], numbers[other[alike]])[numbers]
    return np.asarray(pd.factorize(numbers)[0])

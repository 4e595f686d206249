"""The unlabelled posts that are most worth labelling: uncertain, unlike each other, and of every class."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from study.core.metrics import Floats, Ints

SHORTLIST = 10  # posts that are considered for each pick
NEAR_COPY = 0.9  # the similarity from which a post waits until no other is left
CROWDING = 0.5  # what a post loses if every earlier pick was of its class
MOST_CHARACTERS = 2000  # of a post, that are compared


def pick(texts: Sequence[str], classes: Ints, margins: Floats, count: int) -> Ints:
    """Return the picks' positions, best first, given each post's predicted class and margin."""
    if not len(texts):
        return np.zeros(0, int)
    listed = _shortlist(classes, margins, SHORTLIST * count)
    classes, uncertainty = classes[listed], 1.001 - np.minimum(margins[listed], 1)
    # With idf, the more often a template was sent, the less alike its copies would seem.
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, use_idf=False)
    vectors = ngrams.fit_transform(texts[at][:MOST_CHARACTERS] for at in listed)
    similarity, taken = np.zeros(len(listed)), np.zeros(classes.max() + 1)
    picks: list[int] = []
    for _ in range(min(count, len(listed))):
        novelty = np.where(similarity < NEAR_COPY, 1 - similarity**2, 0)
        worth = uncertainty * novelty * (1 - CROWDING * taken[classes] / max(len(picks), 1))
        worth[picks] = -1
        picks.append(best := int(worth.argmax()))
        taken[classes[best]] += 1
        similarity = np.maximum(similarity, (vectors @ vectors[best].T).toarray().ravel())
    return np.asarray(listed[picks])


def _shortlist(classes: Ints, margins: Floats, size: int) -> Ints:
    """Return the posts with the smallest margins, overall and within each class."""
    order, present = np.argsort(margins, kind="stable"), np.unique(classes)
    own = [order[classes[order] == each][: size // len(present) + 1] for each in present]
    return np.unique(np.concatenate([order[:size], *own]))

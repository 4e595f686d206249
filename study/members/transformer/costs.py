"""What running an encoder costs, from its shape and the posts' lengths."""

import math
import sys

import numpy as np

from study.core.metrics import Floats
from study.members.costs import Cost, Workload
from study.members.rows import Profile, Shape
from study.text.passages import Passages
from study.text.words import count_words

# In seconds
IMPORTS = 10  # by a worker that is no fork: on a GPU, or anywhere but Linux
PER_GIGABYTE = 6  # of weights that are loaded
PER_CHARACTER = 2e-6  # normalising and tokenising

BYTES_PER_TOKEN = 4.5  # of UTF-8, at best: enough to rule an encoder out before it is fetched
MEASURED = 2000  # posts


class EncoderCosts:
    """An encoder's time on a workload. Without the posts' lengths in the profile, each is a lower bound."""

    def __init__(
        self,
        work: Workload,
        shape: Shape,
        length: int,
        profile: Profile,
        passages: Passages | None,
        on_cpu: bool = False,
    ) -> None:
        self.work, self.profile, speeds = work, profile, work.speeds
        train, others = work.bytes
        per_byte = 1 / BYTES_PER_TOKEN
        if profile.lengths is not None:
            per_byte = max((profile.lengths - 2).sum(), 1) / train.sum()
        whole = [float(np.minimum(sizes * per_byte + 2, length).sum()) for sizes in (train, others)]
        again = [self._passages(sizes, passages) * length for sizes in work.characters]
        # In tokens: the training posts as they are fitted on, and both kinds of post as they are answered.
        self.fitted, self.answered = whole[0], (whole[0] + again[0], whole[1] + again[1])

        tokens = np.minimum(train * per_byte + 2, length)
        usual = 2 ** round(math.log2(tokens @ tokens / tokens.sum()))  # the length of a token's post
        self.token, self.update = speeds.layer(shape.width, usual, on_cpu)
        imports = 0 if speeds.cpu_threads and sys.platform == "linux" else IMPORTS
        gigabytes = (profile.trunk_bytes + profile.weight_bytes) / 1e9
        self.loading = speeds.slowness * (imports + PER_GIGABYTE * gigabytes)

    def with_trunk(self, layers: int, each: float) -> Cost:
        """Return the cost of `each` job, plus tokenising every post and running any trunk's layers on it."""
        slowness = self.work.speeds.slowness
        readings = 2 if self.profile.lengths is None else 1  # making the profile reads the posts too
        once = readings * slowness * PER_CHARACTER * sum(sizes.sum() for sizes in self.work.characters)
        once += self.loading if layers else 0
        tokens = self.fitted + self.work.dev_share * (self.answered[0] - self.fitted) + self.answered[1]
        return Cost(each, once, tokens * layers * self.token)

    def _passages(self, characters: Floats, passages: Passages | None) -> float:
        """Return how many of the encoder's windows the long posts' passages fill."""
        if not passages:
            return 0
        words = np.minimum(characters * self.work.once("words", self._words_a_character), passages.most)
        counts = (words[words > passages.longest] - passages.size) / passages.stride + 1
        return float(counts.sum() * passages.size / passages.longest)

    def _words_a_character(self) -> float:
        texts = self.work.train.sample(MEASURED, 0).texts
        return sum(map(count_words, texts)) / sum(map(len, texts))

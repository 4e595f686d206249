"""The spec's `passages`, and what it comes to on a task's rows."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from study.core.settings import Settings
from study.data.names import fold
from study.members.base import Family
from study.members.rows import Profile
from study.text.passages import Passages

if TYPE_CHECKING:
    from study.data.task import TaskData

HARMLESS = re.compile(
    r"(ok|okay|fine|none|no|normal|neutral|neither|clean|harmless|benign|safe|civil|ham|keep|allow(ed)?"
    r"|approved?|acceptable|nag|ngen|not|(non?|not)[-_ ].+|(non?|not)(hate|toxic|offen|abus|spam).*)"
)
SHORTEST = 16  # words in a passage
WINDOW = 100  # words, for a member that has no window of its own
FILLED = 0.9  # of a window, as words differ in their tokens
FEW_LONG = 0.05  # of the training posts


class PassageSettings(Settings):
    harmless: str | None = None  # the class that a long post has only if all of its passages do
    most_words: int = Field(5000, ge=1000)  # that are read of a post

    def harmless_class(self, data: "TaskData") -> str | None:
        """As stated, or by its name. A guess by its size is made only where training posts are short."""
        if data.target.several or self.harmless:
            return None if data.target.several else self.harmless
        if len(named := [label for label in data.labels if HARMLESS.fullmatch(fold(label))]) == 1:
            return named[0]
        shares = data.splits["train"]["label"].value_counts(normalize=True)
        return shares.index[0] if shares.iloc[0] > 0.5 and (data.words > WINDOW).mean() < FEW_LONG else None

    def for_family(self, data: "TaskData", family: Family, profile: Profile) -> Passages | None:
        """A passage is about as long as a training post, so that a bad sentence weighs as it did there."""
        harmless = self.harmless_class(data)
        if profile.lengths is not None:
            tokens_a_word = max(profile.lengths.mean() - 2, 1) / max(data.words.mean(), 1)
            longest = max(int(FILLED * (family.recipe()["max_length"] - 2) / tokens_a_word), 2)
        elif harmless or data.target.several:
            longest = max(WINDOW, int(data.words.max()))
        else:
            return None  # it has no window, and reading the whole is the best mean
        longest = min(longest, self.most_words)
        size = (
            min(max(int(np.median(data.words)), SHORTEST), longest)
            if harmless or data.target.several
            else longest
        )
        return Passages(longest, size, self.most_words, data.labels.index(harmless) if harmless else None)

    def describe(self, data: "TaskData") -> str:
        if data.target.several:
            rule = "It gets a label if any passage does."
        elif harmless := self.harmless_class(data):
            rule = (
                f'It is "{harmless}" only if every passage is. Name another class with `passages.harmless`.'
            )
        else:
            rule = "Their answers are averaged. If one bad passage should be enough, set `passages.harmless`."
        return f"A long post is read in passages, up to {self.most_words:,} words. {rule}"

    def mismatch(self, labels: tuple[str, ...]) -> str | None:
        if self.harmless in (None, *labels):
            return None
        return f'passages.harmless: there is no "{self.harmless}". Choose from: {", ".join(labels)}.'


def switched(value: Any) -> Any:
    """`passages: true` is short for the defaults."""
    return {} if value is True else None if value is False else value

"""The spec's `passages`, and what it comes to on a task's rows."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from study.core.settings import Settings
from study.members.base import Family
from study.members.rows import Profile
from study.spec.harmless import are_abuse, harmless_among
from study.text.passages import Passages

if TYPE_CHECKING:
    from study.data.task import TaskData

SHORTEST = 16  # words in a passage
WINDOW = 100  # words, for a member that has no window of its own
FILLED = 0.9  # of a window, as words differ in their tokens


class PassageSettings(Settings):
    harmless: str | None = None  # the class that one bad passage can take from a long post
    most_words: int = Field(5000, ge=1000)  # that are read of a post

    def harmless_class(self, data: "TaskData") -> str | None:
        """As stated, or where the names leave no doubt."""
        if data.target.several:
            return None
        return self.harmless or harmless_among(data.labels, data.columns.get("label", ()))

    def for_family(self, data: "TaskData", family: Family, profile: Profile) -> Passages | None:
        """A passage is about as long as a training post, so that a bad sentence weighs as it did there."""
        harmless = self.harmless_class(data)
        if profile.lengths is not None:
            tokens_a_word = max(profile.lengths.mean() - 2, 1) / max(data.words.mean(), 1)
            longest = max(int(FILLED * (family.window - 2) / tokens_a_word), 2)
        elif harmless or data.target.several:
            longest = max(WINDOW, int(data.words.max()))
        else:
            return None  # it has no window, and reading the whole is the best mean
        longest = min(longest, self.most_words)
        if not harmless and not data.target.several:
            return Passages(longest, longest, self.most_words)
        size = min(max(int(np.median(data.words)), SHORTEST), longest)
        number = data.labels.index(harmless) if harmless else None
        return Passages(longest, size, self.most_words, number, by_odds=True)

    def describe(self, data: "TaskData") -> str:
        if data.target.several:
            rule = "For each label, its worst passages decide."
        elif harmless := self.harmless_class(data):
            rule = (
                f'Its worst passages decide whether it is "{harmless}". `passages.harmless` names that class.'
            )
        else:
            rule = "Their answers are averaged. If one bad passage should be enough, set `passages.harmless`."
        return f"A long post is read in passages, up to {self.most_words:,} words. {rule}"

    def mismatch(self, labels: tuple[str, ...]) -> str | None:
        if self.harmless in (None, *labels):
            return None
        return f'passages.harmless: there is no "{self.harmless}". Choose from: {", ".join(labels)}.'


def not_abuse(passages: PassageSettings | None, data: "TaskData") -> int | None:
    """The number of the harmless class, in a task of abuse where that is known."""
    harmless = (passages or PassageSettings()).harmless_class(data)
    names = data.labels if len(data.labels) == 2 else ()
    is_abuse = are_abuse([*names, *data.columns.get("label", ())])
    return data.labels.index(harmless) if harmless and is_abuse else None


def probes_for(family: Family, passages: PassageSettings | None, data: "TaskData") -> list[str]:
    """Only a task of abuse has a use for `identity`."""
    is_abuse = not_abuse(passages, data) is not None
    return [probe for probe in family.probes if is_abuse or probe != "identity"]


def switched(value: Any) -> Any:
    """`passages: true` is short for the defaults."""
    return {} if value is True else None if value is False else value

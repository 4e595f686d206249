"""The spec's `passages`, and what it comes to on a task's rows."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from study.core.settings import Settings
from study.data.identity import Augmentation, groups
from study.ensembles.passage_check import PassageCheck
from study.members.base import Family
from study.members.rows import Profile
from study.spec.analysis import no_such_label
from study.spec.harmless import are_abuse, harmless_among, hostile_class
from study.text.passages import Passages, SentencePassages

if TYPE_CHECKING:
    from study.data.task import TaskData

SMALLEST, LARGEST = 16, 32  # words in a window. A larger one would let an insult be drowned
SHORT_POSTS = 0.1  # the share of the training posts that may be shorter than a passage
WINDOW = 100  # words, for a member that has no window of its own
FILLED = 0.9  # of a window, as words differ in their tokens


class PassageSettings(Settings):
    harmless: str | None = None  # the class that a long post loses if one passage is harmful
    most_words: int = Field(5000, ge=1000)  # the most words of a post that are read

    def harmless_class(self, data: "TaskData") -> str | None:
        """Return the harmless class: as stated, or else where the names leave no doubt."""
        if data.target.multilabel:
            return None
        return self.harmless or harmless_among(data.labels, data.columns.get("label", ()))

    def check(self, data: "TaskData") -> PassageCheck | None:
        """Size the passages like training posts, as a model can't be trusted with far shorter texts."""
        if not (harmless := self.harmless_class(data)) and not data.target.multilabel:
            return None
        size = min(_median_length(data), LARGEST)
        shortest = int(np.clip(np.quantile(data.words, SHORT_POSTS), 1, size // 2))
        number = data.labels.index(harmless) if harmless else None
        return PassageCheck(harmless=number, shortest=shortest, size=size, most=self.most_words)

    def for_family(self, data: "TaskData", family: Family, profile: Profile) -> Passages | None:
        """Return how the family's members read a post that is too long for them."""
        check = self.check(data)
        if profile.lengths is not None:
            tokens_a_word = max(profile.lengths.mean() - 2, 1) / max(data.words.mean(), 1)
            longest = max(int(FILLED * (family.window - 2) / tokens_a_word), 2)
        elif check:
            longest = max(WINDOW, int(data.words.max()))
        else:
            return None  # it has no window, and reading the whole is the best mean
        longest = min(longest, self.most_words)
        if not check:
            return Passages(longest, longest, self.most_words)
        size = min(_median_length(data), longest)
        shortest = min(check.shortest, size)
        return SentencePassages(longest, size, self.most_words, check.harmless, shortest=shortest)

    def describe(self, data: "TaskData") -> str:
        if data.target.multilabel:
            rule = "A post with no label goes to review if one of its sentences would get a label."
        elif harmless := self.harmless_class(data):
            rule = (
                f'A post that is "{harmless}" goes to review if one of its sentences would not be. '
                "`passages.harmless` names that class."
            )
        else:
            rule = "If one bad sentence should send a post to review, set `passages.harmless`."
        return f"A long post gets the mean of its passages' answers, up to {self.most_words:,} words. {rule}"

    def mismatch(self, labels: tuple[str, ...]) -> str | None:
        return no_such_label("passages.harmless", self.harmless, labels)


def _median_length(data: "TaskData") -> int:
    return max(int(np.median(data.words)), SMALLEST)


def harmless_index(passages: PassageSettings | None, data: "TaskData") -> int | None:
    """Return the number of the harmless class, in a task of abuse where that is known."""
    harmless = (passages or PassageSettings()).harmless_class(data)
    names = data.labels if len(data.labels) == 2 else ()
    is_abuse = are_abuse([*names, *data.columns.get("label", ())])
    return data.labels.index(harmless) if harmless and is_abuse else None


def probes_for(family: Family, passages: PassageSettings | None, data: "TaskData") -> list[str]:
    """Return the family's probes, without `identity` unless the task is about abuse."""
    is_abuse = harmless_index(passages, data) is not None
    return [probe for probe in family.probes if is_abuse or probe != "identity"]


def augmentation_for(passages: PassageSettings | None, data: "TaskData") -> Augmentation | None:
    """Label the training sentences on the groups that the task is about, if there are any."""
    if (harmless := harmless_index(passages, data)) is None:
        return None
    names = data.labels, data.labels[harmless], data.columns.get("label", ())
    hostile = {
        group: data.labels.index(found) for group in groups() if (found := hostile_class(group, *names))
    }
    return Augmentation(harmless, hostile) if hostile else None


def expand_boolean(value: Any) -> Any:
    """Expand `passages: true` to the defaults, and `false` to None."""
    return {} if value is True else None if value is False else value

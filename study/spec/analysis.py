"""The spec's `analysis` and `operating_point`."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from study.core.settings import Settings
from study.ensembles.decision import DecisionRule

# By the rule of a choice, how far behind the best a system may be on dev, in paired standard errors
MARGINS = {"simplest": 1, "best": 0, "safest": 2}


class Analysis(Settings):
    max_size: int = Field(50, ge=1)  # the size curve's largest bag
    subsets: int = Field(1000, ge=1)  # random bags of each size
    resamples: int = Field(1000, ge=20)  # bootstrap draws behind an interval
    folds: int = Field(5, ge=2)  # of the cross-validation within dev
    choose: str = "simplest"  # one of `MARGINS`, or a system that is named beforehand
    decision: DecisionRule = "likeliest"  # of every system, where a post has one label
    trim: bool = False  # whether the chosen vote drops the families that don't earn their size
    score_test: bool = True  # false: the analysis never sees the test labels
    disguises: bool = True  # whether members also answer disguised copies of a few dev posts
    positive: str | None = None  # the class that is looked for; none: the harmful one, or else the rarest
    # For families with `probes` or `augment`
    unfamiliar: float | None = Field(0.05, gt=0, lt=1)  # the share of dev that counts as unfamiliar
    mend_identity: bool = True  # whether they train on the sentences that name a group

    @field_validator("decision", mode="before")
    @classmethod
    def _check_decision(cls, rule: object) -> object:
        is_power = isinstance(rule, int | float) and not isinstance(rule, bool) and 0 <= rule <= 1
        if not is_power and rule not in ("likeliest", "balanced"):
            raise ValueError(f"give likeliest, balanced or a power from 0 to 1, but got {rule!r}.")
        return rule

    def mismatch(self, labels: tuple[str, ...]) -> str | None:
        return no_such_label("analysis.positive", self.positive, labels)


class OperatingPoint(Settings):
    """What a label must reach, which posts go to a person, or both."""

    label: str | None = None
    precision: float | None = Field(None, gt=0, le=1)
    recall: float | None = Field(None, gt=0, le=1)
    review: float | None = Field(None, gt=0, lt=1)  # the share of posts that go to a person
    error: float | None = Field(None, gt=0, lt=1)  # the share of the other posts that may be wrong

    @model_validator(mode="after")
    def _check_targets(self) -> Self:
        if (self.precision or self.recall) and self.label is None:
            raise ValueError("a `precision` or `recall` is that of one class. Name it with `label`.")
        if self.label is not None and not (self.precision or self.recall):
            raise ValueError(f'"{self.label}" needs a target. Add one, such as `precision: 0.95`.')
        routes = {"`error`": self.error, "`review`": self.review, "`precision` with `recall`": self.is_band}
        if len(given := list(filter(routes.get, routes))) > 1:
            raise ValueError(f"{' and '.join(given)} each decide which posts go to review. Keep one.")
        if self.label is None and not given:
            raise ValueError(
                "give an `error`, a `review` share, or a `label` with a `precision` or `recall`."
            )
        return self

    @property
    def is_band(self) -> bool:
        """Whether the posts between two thresholds go to a person."""
        return bool(self.precision and self.recall)

    @property
    def target(self) -> tuple[Literal["precision", "recall"], float]:
        """The measure that the label's threshold must reach, with its value."""
        return ("precision", self.precision) if self.precision else ("recall", self.recall or 0)

    def mismatch(self, labels: tuple[str, ...]) -> str | None:
        return no_such_label("operating_point.label", self.label, labels)


def rule_of(choose: str) -> str:
    """Return the rule of a choice. The default stands in for a named system that can't be chosen."""
    return choose if choose in MARGINS else "simplest"


def no_such_label(key: str, label: str | None, labels: tuple[str, ...]) -> str | None:
    """Return what to tell the user if a key names a label that the task lacks."""
    return (
        None
        if label in (None, *labels)
        else f'{key}: there is no "{label}". Choose from: {", ".join(labels)}.'
    )

"""The spec's `search`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationError, model_validator

from study.core.settings import Settings, as_list
from study.members.base import Family

DEFAULT_DIMENSIONS = ("max_length", "holdout", "patience")


class Range(Settings):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be above 0 on a log scale.")
        return self


Choices = Annotated[list[bool | int | float | str | None], Field(min_length=1)]
Dimension = Annotated[
    Annotated[Range, Tag("range")] | Annotated[Choices, Tag("choices")],
    Discriminator(lambda value: "range" if isinstance(value, dict | Range) else "choices"),
]


class Search(Settings):
    family: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)]
    trials: int = Field(12, ge=1)
    seeds: int = Field(2, ge=1)  # for each trial, and as many fresh ones for the confirmation
    wave: int = Field(2, ge=1)  # trials that run side by side
    space: dict[str, Dimension | None] = Field(default_factory=dict)  # `null` drops a default dimension

    def dimensions(self, family: Family) -> list[str]:
        """Return the settings to search. A default one counts only where the family uses it."""
        defaults = [name for name in DEFAULT_DIMENSIONS if family.recipe().get(name)]
        return [name for name in dict.fromkeys([*defaults, *self.space]) if self.space.get(name, True)]

    def check(self, name: str, family: Family) -> None:
        """Refuse a space that is empty, or that could hand the family a setting which it rejects."""
        if not self.dimensions(family):
            raise ValueError(
                f'search: "{name}" has none of the default dimensions. List some in search.space.'
            )
        for setting in self.dimensions(family):
            if setting not in family.recipe() or setting == "kind":
                raise ValueError(
                    f'search.space: "{setting}" is not a setting of "{name}" that can be searched.'
                )
            current, dimension = family.recipe()[setting], self.space.get(setting)
            if isinstance(current, list):
                raise ValueError(
                    f'search.space: "{setting}" is a list. Compare its values as separate families.'
                )
            if isinstance(dimension, Range) and (
                type(current) not in (int, float) or (dimension.log and current <= 0)
            ):
                raise ValueError(
                    f"search.space.{setting}: the first trial has the family's own value, {current}, which "
                    "this range can't hold. Change that value, or list the choices."
                )
            for value in self.extremes(setting):
                try:
                    family.changed({setting: value})
                except ValidationError as error:
                    raise ValueError(f"search.space.{setting}: {value}: {error.errors()[0]['msg']}") from None

    @property
    def most_jobs(self) -> int:
        """The most jobs for one family: its trials, and then the best and the spec's on fresh seeds."""
        return (self.trials + 2) * self.seeds

    def extremes(self, setting: str) -> list[Any]:
        dimension = self.space.get(setting) or []
        return [dimension.low, dimension.high] if isinstance(dimension, Range) else dimension

    def cuts(self, family: Family) -> list[Family]:
        """Return the family with each other trunk that a trial could give it, at the ends of a range."""
        variants = [family.changed({name: each}) for name in self.space for each in self.extremes(name)]
        return [variant for variant in variants if variant.trunk_layers != family.trunk_layers]

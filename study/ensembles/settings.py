"""The spec's `combiners` and `aggregations`."""

from collections.abc import Collection
from typing import Any, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from study.core.settings import Settings, as_list
from study.ensembles import COMBINERS, STEPS


class Combination(Settings):
    """A combiner and the steps after it. `family+calibration` is short for the mapping."""

    kind: str
    steps: tuple[str, ...] = ()
    families: tuple[str, ...] = ()  # empty: the kind's usual scope
    # By family, its least share of the weight
    floor: dict[str, PositiveFloat] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, entry: Any) -> Any:
        if not isinstance(entry, str):
            return entry
        kind, *steps = (part.strip() for part in entry.split("+"))
        return {"kind": kind, "steps": steps}

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        return _known("combiner", kind, COMBINERS)

    @field_validator("steps", "families", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        return as_list(names)

    @field_validator("steps")
    @classmethod
    def _complete_steps(cls, steps: tuple[str, ...]) -> tuple[str, ...]:
        wanted = {name for step in steps for name in (step, *STEPS[_known("step", step, STEPS)].needs)}
        return tuple(step for step in STEPS if step in wanted)

    @field_validator("families")
    @classmethod
    def _check_repeats(cls, families: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(families)) < len(families):
            raise ValueError(f"list each family once, but got: {', '.join(families)}.")
        return families

    @model_validator(mode="after")
    def _check_floor(self) -> Self:
        if self.floor and self.kind != "weighted":
            raise ValueError(f"only `weighted` takes a `floor`, and this is {self.kind}. Remove it.")
        if sum(self.floor.values()) > 0.5:
            raise ValueError("the shares in `floor` add up to more than a half. Lower them.")
        return self

    def scopes(self, families: Collection[str]) -> dict[str, tuple[str, ...]]:
        """Return the name of each system that it makes of these families, with the ones that it combines."""
        if self.families:
            found = {"+".join(self.families): self.families} if set(self.families) <= set(families) else {}
        elif COMBINERS[self.kind].per_bag:
            found = {name: (name,) for name in families}
        else:
            found = {"all": tuple(families)} if families else {}
        return {f"{scope}/{self}": combined for scope, combined in found.items()}

    def __str__(self) -> str:
        return "+".join([self.kind, *self.steps])


def _known(what: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        raise ValueError(f'there is no {what} "{name}". Choose from: {", ".join(names)}.')
    return name


DEFAULT_COMBINATIONS = tuple(
    map(Combination.model_validate, ["soft", "hard", "family", "stacking", "greedy", "family+calibration"])
)


class Aggregation(Settings):
    """A network over the concatenated, frozen features of several families' members."""

    families: tuple[str, ...] = Field(min_length=1)
    hidden: tuple[int, ...] = (256, 128)
    dropout: float = Field(0.1, ge=0, lt=1)
    learning_rate: float = Field(1e-3, gt=0)
    batch_size: int = Field(32, ge=1)
    epochs: int = Field(30, ge=1)
    patience: int = Field(3, ge=1)
    class_weights: bool = True

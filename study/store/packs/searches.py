"""The file that carries a search between stores: its trials, their members' scores, and what it found."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState, create_trial
from pydantic import BaseModel, FiniteFloat

from study.core.errors import UserError
from study.search.outcome import SearchOutcome
from study.search.settings import Search
from study.search.trials import has_ended
from study.store.packs.file import FORMAT, DamagedError, Header, Summary

PREFIX, SUFFIX = "search-", ".json"
CARRIED = ("passed", "member_failed", "dev_scores")  # of a trial's attributes; the rest name runs
State = Literal["COMPLETE", "PRUNED", "FAIL"]
STATES: dict[TrialState, State] = {TrialState.COMPLETE: "COMPLETE", TrialState.PRUNED: "PRUNED"}


class PackedTrial(BaseModel):
    state: State  # one that was under way counts as interrupted
    number: int
    slot: int  # in the budget, which the next try of an interrupted trial shares
    value: FiniteFloat | None
    means: dict[int, FiniteFloat]  # after each seed, which later trials are pruned by
    settings: dict[str, Any]
    space: dict[str, Any]
    attributes: dict[str, Any]

    @classmethod
    def of(cls, trial: FrozenTrial) -> Self:
        return cls(
            state=STATES.get(trial.state, "FAIL"),
            number=trial.number,
            slot=trial.user_attrs["slot"],
            value=trial.value,
            means=trial.intermediate_values,
            settings=trial.params,
            space={
                name: json.loads(distribution_to_json(each)) for name, each in trial.distributions.items()
            },
            attributes={name: trial.user_attrs[name] for name in CARRIED if name in trial.user_attrs},
        )

    def frozen(self) -> FrozenTrial:
        return create_trial(
            state=TrialState[self.state],
            value=self.value,
            params=self.settings,
            distributions={name: json_to_distribution(json.dumps(each)) for name, each in self.space.items()},
            user_attrs=self.attributes | {"slot": self.slot},
            intermediate_values=self.means,
        )


class Contents(BaseModel):
    format: int = FORMAT
    key: str  # the search's
    start: Header  # of a member with the settings that it starts from
    asked: dict[str, Any]  # the spec's metric, and the rest of its `search`
    budget: int  # of trials
    trials: list[PackedTrial]
    members: dict[str, Summary]  # by key
    outcome: SearchOutcome | None  # once it has finished


@dataclass(frozen=True)
class PackedSearch:
    path: Path
    contents: Contents

    @property
    def header(self) -> Header:
        return self.contents.start

    def outcome_for(self, search: Search) -> SearchOutcome | None:
        """Return the outcome if it is for this number of trials. With another, it may differ."""
        return self.contents.outcome if self.contents.budget == search.trials else None

    def write(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".part")
        draft.write_bytes(f"{self.contents.model_dump_json(indent=1)}\n".encode())
        draft.replace(self.path)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise UserError(f"{path} is from a later release. Upgrade to read it.")
            contents = Contents.model_validate(fields)
            numbers = {trial.number for trial in contents.trials if has_ended(trial.frozen())}
            found = contents.outcome
            if not found or {found.best, *(trial.number for trial in found.trials)} <= numbers:
                return cls(path, contents)
        except PermissionError as error:
            raise UserError(f"{path} can't be read: {error.strerror}.") from None
        except (KeyError, OSError, TypeError, ValueError):
            pass
        raise DamagedError(path)

"""What a finished search found."""

from typing import Any, Self

from pydantic import BaseModel

# Importances set the best tenth of the complete trials against the rest. With fewer, that is one trial.
FEWEST_FOR_IMPORTANCES = 11


class Trial(BaseModel):
    number: int
    settings: dict[str, Any]
    scores: list[float]  # on dev, one for each seed that ran
    pruned: bool


class SearchOutcome(BaseModel):
    study_name: str  # in the Optuna database
    trials: list[Trial]  # the first has the spec's own settings
    best: int  # the number of the trial with the best mean score
    confirmation: dict[str, list[float]]  # fresh seeds' dev scores for `spec` and `best`, if they differ
    settings: dict[str, Any]  # the searched settings that the bag uses
    importances: dict[str, float]  # empty if the trials are too few to tell

    @property
    def kept_spec(self) -> bool:
        return not self.trials or self.settings == self.trials[0].settings

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> Self:
        """Load a stored outcome, without the importances that earlier releases took from too few trials."""
        is_enough = sum(not trial["pruned"] for trial in fields["trials"]) >= FEWEST_FOR_IMPORTANCES
        return cls.model_validate(fields if is_enough else fields | {"importances": {}})

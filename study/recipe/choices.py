"""The parts of the recipe that `python -m benchmarks.bank.replay --write` chooses, which are kept as data."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from study.core.metrics import Metric

FILE = Path(__file__).with_suffix(".json")


class Order(BaseModel):
    languages: tuple[str | None, ...]
    least_rows: int
    families: tuple[str, ...]  # after tf-idf, in the order in which the planner takes them


class Choices(BaseModel):
    powers: dict[Metric, float]  # of the decision, for the metrics that don't take `balanced`
    orders: list[Order]

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate_json(FILE.read_bytes())

    def order(self, language: str | None, rows: int) -> Order:
        """Return the language's order for the largest size that the table reaches."""
        reached = [each for each in self.orders if language in each.languages and each.least_rows <= rows]
        return max(reached, key=lambda each: each.least_rows)

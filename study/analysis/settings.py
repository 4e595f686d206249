"""The spec's `analysis` and `operating_point`."""

from pydantic import Field

from study.settings import Settings


class Analysis(Settings):
    max_size: int = Field(50, ge=1)  # the size curve's largest bag
    subsets: int = Field(1000, ge=1)  # random bags of each size
    resamples: int = Field(1000, ge=20)  # bootstrap draws behind an interval
    folds: int = Field(5, ge=2)  # of the cross-validation within dev


class OperatingPoint(Settings):
    label: str | None = None
    precision: float | None = Field(None, gt=0, le=1)
    recall: float | None = Field(None, gt=0, le=1)
    review: float | None = Field(None, gt=0, lt=1)

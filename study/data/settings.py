"""The spec's keys that say where a task's rows come from, and how their files are laid out."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from study.core.settings import Settings, SpecPath
from study.data.labels.mapping import LabelMap, parse_label_map

DATASETS = (
    *(f"trac2/{language}/{level}" for language in ("eng", "hin", "iben") for level in "ab"),
    *(f"{corpus}/{level}" for corpus in ("olid", "offenseval2020") for level in "abc"),
)
LABEL_KEYS = ("label", "labels", "votes", "counts")  # the ways to say where the labels are
COLUMN_KEYS = ("text", *LABEL_KEYS, "annotator", "weight", "id", "group", "split", "date", "slices")
# These are inferred or asked for, unless the user sets them to null.
NULLABLE = ("annotator", "group", "split", "date", "blank_label", "label_separator")


def _name_or_position(value: object) -> str | int:
    if isinstance(value, str) or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"give a name in quotes, or a position counted from 1, but got {value!r}.")


def _one_or_pair(value: object) -> object:
    if not isinstance(value, list | tuple):
        return _name_or_position(value)
    if not 1 <= len(value) == len(set(places := tuple(map(_name_or_position, value)))) <= 2:
        raise ValueError(f"give one column, or two different ones as [parent, reply], but got {value!r}.")
    return places if len(places) > 1 else places[0]


def _in_catalogue(name: object) -> str:
    if name not in DATASETS:
        raise ValueError(f'there is no dataset "{name}". Choose from: {", ".join(DATASETS)}.')
    return str(name)


def _as_sequence(value: object) -> object:
    return value if isinstance(value, list | tuple) else () if value is None else (value,)


Place = Annotated[str | int, BeforeValidator(_name_or_position)]  # of a column or a sheet
Places = Annotated[tuple[Place, ...], BeforeValidator(_as_sequence)]
Dataset = Annotated[str, PlainValidator(_in_catalogue)]


class Layout(Settings):
    """How a file is laid out. Whatever is not stated is taken from the file."""

    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    quoted: bool | None = None  # whether quotes wrap cells, as in CSV, or are part of the text
    sheet: Place | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError(f'there is no encoding "{name}". Try utf-8, utf-16 or cp1252.') from None
        return name and codecs.lookup(name).name

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, separator: str | None) -> str | None:
        if separator in ("tab", r"\t"):
            return "\t"
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f'give one character, such as ";", or the word tab, but got {separator!r}.')
        return separator


class Columns(Layout):
    text: Annotated[str | int | tuple[str | int, str | int], BeforeValidator(_one_or_pair)] | None = None
    label: Place | None = None
    labels: Places = ()  # a column of ones and zeros each
    label_separator: str | None = Field(None, min_length=1)  # between the labels in one cell of `label`
    votes: Places = ()  # one column, or one for each annotator
    counts: Places = ()  # of votes, in a column for each class
    annotator: Place | None = None  # if each row is one annotator's vote
    weight: Place | None = None
    id: Place | None = None
    group: Place | None = None
    split: Place | None = None  # its cells say train, dev or test
    date: Place | None = None  # the newest rows are then test, and those before them dev
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    blank_label: str | None = Field(None, min_length=1)  # the class of a row whose label is blank
    slices: Places = ()
    label_map: Annotated[LabelMap, BeforeValidator(parse_label_map)] | None = None

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.labels and (self.label or self.label_separator):
            raise ValueError(
                "`labels` names a column for each label, so remove `label` and `label_separator`."
            )
        if len(keys := [key for key in LABEL_KEYS if getattr(self, key)]) > 1:
            raise ValueError(f"`{keys[0]}` and `{keys[1]}` both say where the labels are. Remove one.")
        if len(self.counts) == 1:
            raise ValueError("`counts` takes a column for each class, as in [hate, offensive, neither].")
        if self.annotator and self.votes:
            raise ValueError(
                "with `annotator`, each row has one vote. Name its column in `label`, not `votes`."
            )
        if self.label_separator and (self.counts or len(self.votes) == 1):
            raise ValueError("`label_separator` divides the labels of one vote, not the votes. Remove it.")
        return self

    def states(self, key: str) -> bool:
        """Return whether the user set this key. For those in `NULLABLE`, null counts as set."""
        return getattr(self, key) not in (None, ()) or (key in NULLABLE and key in self.model_fields_set)

    @property
    def named(self) -> list[str]:
        """The columns that are stated by name, and not by position."""
        stated = (getattr(self, key) for key in COLUMN_KEYS)
        places = (place for each in stated for place in (each if isinstance(each, tuple) else [each]))
        return [place for place in places if isinstance(place, str)]

    @property
    def states_labels(self) -> bool:
        return any(getattr(self, key) for key in LABEL_KEYS)

    @property
    def states_multilabel(self) -> bool:
        return bool(self.labels or self.label_separator)


class Part(Columns):
    """One source of a split's rows: a table, or the training rows of a dataset in the catalogue."""

    path: SpecPath | None = None
    dataset: Dataset | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, part: Any) -> Any:
        if isinstance(part, str | Path):
            return {"dataset" if part in DATASETS else "path": part}
        return part

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise ValueError("give either `path` or `dataset`.")
        return self

    def under(self, task: Columns) -> Self:
        """Return a copy with the task's value for each key that this part leaves unset."""
        open_keys = [key for key in Columns.model_fields if task.states(key) and not self.states(key)]
        if self.states_labels:  # it lays its labels out in its own way
            open_keys = [key for key in open_keys if key not in LABEL_KEYS]
        return self.model_copy(update={key: getattr(task, key) for key in open_keys})


class Solid(Layout):
    path: SpecPath
    rows: int = Field(100_000, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)
    threshold: float = Field(0.4, gt=0, lt=1)


class StatedRule(Settings):
    term: str = ""
    post: str = ""
    label: str  # or "review"


class Source(Columns):
    dataset: Dataset | None = None
    solid: Solid | None = None
    train: Annotated[tuple[Part, ...], BeforeValidator(_as_sequence)] = ()
    dev: Part | None = None
    test: Part | None = None
    must_pass: Part | None = None  # posts that a model must get right to take an alias
    rules: SpecPath | tuple[StatedRule, ...] = ()
    dev_share: float = Field(0.15, gt=0, le=0.5)
    test_share: float = Field(0, ge=0, le=0.5)
    folds: int | None = Field(None, ge=2)  # each member is then one model for each fold
    dev_folds: int | None = Field(None, ge=1)  # how many of the folds make up dev, if not all

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if not self.dataset and not self.train:
            raise ValueError("a task needs rows. Add `train: posts.csv`, or a `dataset` from the catalogue.")
        if self.solid and not (self.dataset or "").startswith("offenseval2020/"):
            raise ValueError("`solid` goes with `dataset: offenseval2020/a`, b or c. Name one, or remove it.")
        if self.solid and self.folds:
            raise ValueError("`folds` would score members on SOLID's machine labels. Remove one of the two.")
        if (self.dev_folds or 0) > (self.folds or 0):
            raise ValueError(f"`dev_folds` is {self.dev_folds}, so give the task at least as many `folds`.")
        if any(part and part.dataset for part in (self.dev, self.test, self.must_pass)):
            raise ValueError("`dev`, `test` and `must_pass` must be files. A dataset can only join `train`.")
        for key, field in Source.model_fields.items():
            if (
                self.dataset
                and key not in ("dataset", "solid", "folds", "dev_folds")
                and getattr(self, key) != field.default
            ):
                raise ValueError(
                    f"`dataset` fixes a task's splits and columns, so `{key}` can't go with it. Remove one, "
                    f"or join its training rows to your own with `train: [{self.dataset}, posts.csv]`."
                )
        return self

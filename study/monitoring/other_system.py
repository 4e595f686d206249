"""Reading another system's labels, flags or scores, in the classes that a table is scored in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from study.analysis.stats.roc import Roc
from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.core.spelling import casefold
from study.core.targets import Target
from study.data.labels.cells import SEPARATORS, label_counts, names_in, separator_for
from study.data.labels.flags import as_flags
from study.data.labels.mapping import LabelMap, map_labels
from study.data.names import join_names, join_quoted, pluralize, words_in
from study.data.reading import PLACEHOLDERS
from study.data.scoring import predicted_labels

NO_ANSWER = "null"  # as what a blank or a label stands for
THRESHOLD = 0.5  # for probabilities, unless one is stated


class Labelling(NamedTuple):
    """A table's true labels, and what is known of its classes."""

    truth: Ints
    target: Target
    classes: list[str]
    numbers: Mapping[str, int]  # the class that each label of the table, or of the model, counts as
    positive: int
    is_positive_stated: bool
    harmless: int | None

    @property
    def is_binary(self) -> bool:
        return self.target.size == 2 and not self.target.multilabel

    def has_any(self, answers: Ints, classes: list[int]) -> Flags:
        """Mark the answers that give any of these classes."""
        return np.asarray(self.target.indicators(answers)[:, classes].any(1))


class OtherAnswers(NamedTuple):
    """A system's answers to the rows that it has `answered`. Some only tell `sought` from the rest."""

    answered: Flags
    sought: list[int]  # the classes that it flags
    flagged: Flags
    predicted: Ints | None
    scores: Floats | None

    @classmethod
    def of_labels(cls, predicted: Ints, table: Labelling) -> Self:
        flagged = table.target.indicators(predicted)[:, table.positive]
        return cls(np.ones(len(flagged), bool), [table.positive], flagged, predicted, None)

    @classmethod
    def of_flags(cls, flagged: Flags, sought: list[int], scores: Floats | None, table: Labelling) -> Self:
        """Build answers from flags, which are whole labels too where there are only two classes."""
        predicted = np.where(flagged, sought[0], 1 - sought[0]) if table.is_binary else None
        return cls(np.ones(len(flagged), bool), sought, flagged, predicted, scores)


@dataclass(frozen=True)
class OtherSystem:
    """Another system's answer to each row, with what the user says of how to read them."""

    cells: pd.DataFrame  # one column, or one for each label of a multilabel task
    source: str  # for messages, such as `the column "old"`
    label_map: LabelMap = field(default_factory=dict)
    threshold: float | None = None
    blank: str | None = None  # what an empty cell stands for

    def read(self, rows: pd.Index, table: Labelling, notes: list[str]) -> OtherAnswers:
        """Return its answers to these rows, and add notes on how they were read."""
        cells = self.cells.loc[rows].apply(self._without_gaps, table=table)
        answered = cells.notna().all(axis=1)
        if not answered.any():
            raise UserError(f"There is no answer in {self.source} for any row that is scored.")
        if missing := int((~answered).sum()):
            notes.append(
                f"Left out of the comparison: {pluralize(missing, 'post')} with no answer in {self.source}."
            )
        cells, table = cells[answered], table._replace(truth=table.truth[answered.to_numpy()])
        if cells.shape[1] > 1:
            given = np.zeros_like(table.truth)
            for name in cells:
                given[:, self._classes([name], table)[name]] = self._flags(cells[name], notes)[0][:, None]
            found = OtherAnswers.of_labels(given, table)
        elif self._are_labels(column := cells.iloc[:, 0], table):
            found = self._labels(column, table, notes)
        else:
            found = self._from_numbers(column, table, notes)
        return found._replace(answered=answered.to_numpy())

    def _without_gaps(self, cells: pd.Series, table: Labelling) -> pd.Series:
        """Fill in what a blank stands for, and leave NaN where there is no answer."""
        cells, meant = cells.str.strip(), {*map(casefold, [*table.numbers, *self.label_map])}
        unanswered = {casefold(label) for label, names in self.label_map.items() if names == (NO_ANSWER,)}
        unanswered |= {cell for cell in PLACEHOLDERS - meant if not cell[-1].isdigit()}
        cells = cells.mask(cells.fillna("").map(casefold).isin(unanswered))
        is_blank, values = cells.eq(""), cells[cells.ne("")].dropna()
        if self.blank is not None:
            return cells.mask(is_blank, None if self.blank == NO_ANSWER else self.blank)
        is_numbers = len(values) and _numbers(values).notna().all()
        if table.target.multilabel and not is_numbers and as_flags(values).isna().any():
            return cells  # a blank is then the empty set
        if len(values) and is_blank.any() and (is_blank.mean() > 0.5 or values.nunique() == 1):
            usual = table.classes[table.target.indicators(table.truth).sum(0).argmax()]
            example = usual if as_flags(values).isna().any() and not is_numbers else 0
            raise UserError(
                f"There is no answer in {self.source} for {is_blank.sum():,} of {len(cells):,} rows.\n"
                f"If it passed those posts, say what a blank stands for, as in `against_blank: {example}`. "
                f"If it never saw them, leave them out with `against_blank: {NO_ANSWER}`."
            )
        return cells.mask(is_blank)

    def _are_labels(self, cells: pd.Series, table: Labelling) -> bool:
        """Return whether the cells name classes, as numbers may where the classes are numbers too."""
        if self.threshold is not None:
            return False
        values = pd.Series(cells.unique())
        is_mapped = len(map_labels(values, self.label_map)) > 0
        if not is_mapped and as_flags(values).notna().all() and not table.is_binary:
            return False  # beside the classes 0, 1 and 2, a column of 0 and 1 is more likely of flags
        if len(self._classes(list(values), table)) == len(values):
            return True
        return is_mapped or bool((_numbers(cells).notna() | as_flags(cells).notna()).mean() <= 0.5)

    def _classes(self, labels: Sequence[str], table: Labelling) -> dict[str, list[int]]:
        """Return the classes that each label stands for, however it is spelt. Unknown labels are left out."""
        own: LabelMap = {label: (label,) for label in table.numbers}
        found = {}
        for label, names in (map_labels(labels, own) | map_labels(labels, self.label_map)).items():
            known = map_labels(names, own)
            if unknown := [name for name in names if name not in known]:
                raise UserError(
                    f'--against-map: there is no label "{unknown[0]:.60}". '
                    f"Choose from: {join_names(table.numbers)}, or {NO_ANSWER} for no answer."
                )
            found[label] = sorted({table.numbers[name] for (name,) in known.values()})
        return found

    def _labels(self, cells: pd.Series, table: Labelling, notes: list[str]) -> OtherAnswers:
        marks = {*"".join(cells.unique())} - {*"".join([*table.numbers, *self.label_map])}
        found = (mark for mark in SEPARATORS if mark in marks)
        separator = next(found, separator_for(table.numbers)) if table.target.multilabel else None
        cells = predicted_labels(cells.to_frame("label"), "label", self.source, notes, separator)
        classes = self._classes(labels := list(label_counts(cells)), table)
        if unknown := [label for label in labels if label not in classes]:
            raise UserError(
                f"The labels {join_quoted(unknown)} in {self.source} are not among the table's: "
                f"{join_names(table.classes)}.\nSay what each stands for, as in "
                f"`against_map: {unknown[0]:.60}={next(iter(table.numbers))}`. Join several classes with |, "
                f"and several labels with commas. Write {NO_ANSWER} for one that is no answer."
            )
        numbers, distinct = pd.factorize(cells)
        given = np.zeros((len(distinct), table.target.size), np.int8)
        for row, cell in zip(given, distinct, strict=True):
            row[[number for name in names_in(cell) for number in classes[name]]] = 1
        if table.target.multilabel:
            return OtherAnswers.of_labels(given[numbers], table)
        if (given.sum(1) == 1).all():
            return OtherAnswers.of_labels(given[numbers].argmax(1), table)
        # It has one label for several of the classes, so only those can be told from the rest.
        sides = np.unique(given[given.sum(1) > 1], axis=0)
        if sides.sum(0).max() > 1 or (given @ sides.T % given.sum(1, keepdims=True)).any() or len(sides) > 2:
            raise UserError("--against-map: split the classes in two, as in 'bad=hate|rude,ok=none'.")
        side = given[given[:, table.positive].argmax()] if len(sides) > 1 else sides[0]
        side = 1 - side if table.harmless is not None and side[table.harmless] else side
        return OtherAnswers.of_flags((given @ side > 0)[numbers], np.flatnonzero(side).tolist(), None, table)

    def _flags(self, cells: pd.Series, notes: list[str]) -> tuple[Flags, Floats | None]:
        """Return which posts a column of flags or scores marks, and any scores."""
        flags = as_flags(cells)
        if flags.notna().all() and self.threshold is None:
            return flags.eq(1).to_numpy(), None
        scores = _numbers(cells).fillna(flags)
        if len(odd := cells[scores.isna()]):
            raise UserError(
                f'There is "{odd.iloc[0]:.40}" in {self.source}, which is neither a score nor a yes or no.\n'
                f"If it means that there is no answer, add `against_map: {odd.iloc[0]:.40}={NO_ANSWER}`. "
                "If the cells are labels, map each one to a class, and give no threshold."
            )
        if self.threshold is None and not scores.between(0, 1).all():
            raise UserError(
                f"The numbers in {self.source} run from {scores.min():g} to {scores.max():g}.\n"
                f"If they are scores, say from which it flags a post, as in `against_threshold: "
                f"{(scores.min() + scores.max()) / 2:g}`. If they are labels, name each one's class with "
                "--against-map."
            )
        note = f"A score of {THRESHOLD} or more counts as a flag. Give your own with --against-threshold."
        if self.threshold is None and note not in notes:
            notes.append(note)
        threshold = THRESHOLD if self.threshold is None else self.threshold
        return scores.ge(threshold).to_numpy(), scores.to_numpy(float)

    def _from_numbers(self, cells: pd.Series, table: Labelling, notes: list[str]) -> OtherAnswers:
        flagged, scores = self._flags(cells, notes)
        sought, high = (
            self._sought(str(cells.name), table),
            "a 1 or a yes" if scores is None else "a high score",
        )
        names = " or ".join(f"“{table.classes[number]}”" for number in sought)
        wanted = table.has_any(table.truth, sought)
        if not table.is_positive_stated and 0 < wanted.sum() < len(wanted):
            ranking = Roc(flagged.astype(float) if scores is None else scores, wanted)
            if ranking.area(np.ones(len(wanted))) < 0.5:
                other = next(compress(table.classes, ~np.isin(range(table.target.size), sought)), "LABEL")
                raise UserError(
                    f"In {self.source}, {high} is rarer on posts that are {names} than on the others.\n"
                    f"Say which label it stands for, as in `positive: {other}`."
                )
        if not table.is_positive_stated:
            notes.append(f"In {self.source}, {high} is read as {names}. Name another label with --positive.")
        return OtherAnswers.of_flags(flagged, sought, scores, table)

    def _sought(self, column: str, table: Labelling) -> list[int]:
        """Return the classes that a flag stands for: as stated, or as the names show, or else ask."""
        size, words = table.target.size, {*words_in(column)}
        if table.is_positive_stated or size == 1:
            return [table.positive]
        if table.is_binary and sorted(flags := as_flags(pd.Series(table.classes))) == [0, 1]:
            return [int(flags.argmax())]
        named = {
            at for name, at in table.numbers.items() if not name.isdigit() and {*words_in(name)} <= words
        }
        if len(named) == 1:
            return [*named]
        if table.harmless is not None:
            return [number for number in range(size) if number != table.harmless]
        if table.is_binary:
            return [table.positive]
        raise UserError(
            f"Which label do the flags or scores in {self.source} stand for? The table has: "
            f"{join_names(table.classes)}.\nName it, as in `positive: {table.classes[table.positive]}`."
        )


def _numbers(cells: pd.Series) -> pd.Series:
    """Parse numbers that may have a decimal comma or a percent sign. Any other cell is NaN."""
    numbers = pd.to_numeric(cells.str.rstrip("% ").str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers)).mask(cells.str.endswith("%"), numbers / 100)

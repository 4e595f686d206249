"""Mapping a file's labels to a model's classes, as in `hateful=hate,non-hateful=offensive|neither`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from study.core.errors import UserError
from study.core.metrics import Ints
from study.core.spelling import casefold
from study.data.labels.spellings import respell
from study.data.names import join_names

LabelMap = dict[str, tuple[str, ...]]  # from a file's label to the classes that it stands for
LEFT_OUT = ("",)  # the classes of a label whose rows are left out


def parse_label_map(given: object) -> LabelMap:
    """Parse a label map from `label=class,...` or from a mapping. An empty class leaves the label out."""
    if isinstance(given, str):
        entries = [entry.partition("=") for entry in given.split(",") if entry.strip()]
        pairs = [(label if sign else "", classes) for label, sign, classes in entries]
    elif isinstance(given, dict):
        pairs = list(given.items())
    else:
        pairs = []
    found: LabelMap = {}
    for label, classes in pairs:
        names = classes.split("|") if isinstance(classes, str) else np.atleast_1d(classes).tolist()
        if label != "" and casefold(str(label)) in map(casefold, found):
            raise ValueError(f'"{label}" is mapped twice. Keep one.')
        found[str(label).strip()] = tuple("" if name is None else str(name).strip() for name in names)
    if not found or not all(
        label and (names == LEFT_OUT or (names and all(names))) for label, names in found.items()
    ):
        raise ValueError(
            f"write it as the file's label = the class, like spam=bad,ham=good, but got {given!r}."
        )
    return found


def map_labels(labels: Iterable[str], label_map: LabelMap) -> LabelMap:
    """Return the label map's entries for these labels, however each is spelt."""
    spellings = respell(dict.fromkeys(labels, 1), {label: label for label in label_map})
    return {label: label_map[spelt] for label, spelt in spellings.items() if spelt in label_map}


@dataclass(frozen=True)
class LabelAlignment:
    """The classes that a model is scored in on a file: the file's, and any of the model's that it lacks."""

    classes: list[str]
    of_file: dict[str, int]
    of_model: Ints  # by the model's class number

    @classmethod
    def between(cls, labels: Sequence[str], model: Sequence[str], label_map: LabelMap) -> "LabelAlignment":
        stated = {label: (label,) for label in labels} | map_labels(labels, label_map)
        targets = {label: _resolve_classes(label, names, model) for label, names in sorted(stated.items())}
        sets = list(dict.fromkeys(targets.values()))
        if twice := [name for name in model if sum(name in each for each in sets) > 1]:
            raise UserError(
                f"The model's class \"{twice[0]}\" would count as several of the file's labels. "
                "Give each class to one label with `label_map: LABEL=CLASS`."
            )
        classes = ["|".join(label for label in targets if targets[label] == each) for each in sets]
        for name in model:
            if not any(name in each for each in sets):
                sets.append(frozenset([name]))
                classes.append(f"{name} (the model's)" if name in classes else name)
        of_model = [next(at for at, each in enumerate(sets) if name in each) for name in model]
        return cls(classes, {label: sets.index(each) for label, each in targets.items()}, np.array(of_model))


def _resolve_classes(label: str, names: tuple[str, ...], model: Sequence[str]) -> frozenset[str]:
    spellings = respell(dict.fromkeys(names, 1), {name: name for name in model})
    found = [name if name in model else spellings[name] for name in names]
    if unknown := [name for name in found if name not in model]:
        raise UserError(
            f'The model has no class "{unknown[0]:.60}". Its classes are: {join_names(model)}.\n'
            f"Say which of them the label stands for, as in `label_map: {label:.60}={model[0]}`. "
            "Join several classes with |, and several labels with commas."
        )
    return frozenset(found)

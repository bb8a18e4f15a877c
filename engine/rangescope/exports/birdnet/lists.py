"""A species_list.txt: the classes that a classifier should listen for, in its own labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rangescope.arrays import Flags, Floats
from rangescope.birdnet.classifier import BIRDNET, Classifier, match_classes
from rangescope.errors import InputError
from rangescope.exports.job import Report, TextExport, counted, some_of
from rangescope.files import AnyPath
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, check_threshold
from rangescope.name_lists import Names, listed_names
from rangescope.species import SpeciesList

Unjudged = Literal["keep", "drop"]

EMPTY_MEANS_ALL = "BirdNET would take an empty list to mean every species."


@dataclass(frozen=True)
class ListRules:
    classifier: AnyPath = BIRDNET
    threshold: float = DEFAULT_THRESHOLD
    include: Names = ()
    exclude: Names = ()
    # A class that is left out is never detected, and that cannot be undone without analysing the sound again.
    unjudged: Unjudged = "keep"


@dataclass(frozen=True)
class ClassList:
    labels: tuple[str, ...]
    unjudged: tuple[str, ...]  # the classes that the model cannot judge, whether or not they were kept
    note: str  # about those

    def __str__(self) -> str:
        return "".join(f"{label}\n" for label in self.labels)

    def save(self, path: AnyPath, *, overwrite: bool = False) -> Report:
        return TextExport(str(self), f"A list of {counted(len(self.labels), 'name')}", path, overwrite, self.note).run()


class ClassFilter:
    """Turns a model's values into lists."""

    def __init__(self, known: SpeciesList, rules: ListRules) -> None:
        check_threshold(rules.threshold)
        if rules.unjudged not in ("keep", "drop"):
            raise InputError(f"{rules.unjudged!r} is not known. Choose keep or drop for unjudged classes.")
        self.rules, self.classifier = rules, Classifier.open(rules.classifier, known)
        matches = match_classes(known, list(self.classifier.classes))
        self._rows = np.array([row for match in matches for row in match.rows], dtype=np.int64)
        self._owners = np.repeat(np.arange(len(matches)), [len(match.rows) for match in matches])
        if not len(self._rows):
            raise InputError(f"No label of {self.classifier.name} names a species of the model. Check the file.")
        self._included, self._excluded = self._named(rules.include), self._named(rules.exclude)
        self._labels = np.array(self.classifier.labels, dtype=object)
        if (both := self._included & self._excluded).any():
            raise InputError(f"{self._labels[both][0]} is both included and excluded. Remove it from one list.")
        unjudged = np.array([not match.whole for match in matches])
        self._kept_anyway = np.flatnonzero(self._included | (unjudged & ~self._excluded & (rules.unjudged == "keep")))
        self.unjudged: tuple[str, ...] = tuple(self._labels[unjudged])

    @property
    def note(self) -> str:
        if not self.unjudged:
            return ""
        fate = "kept on the list" if self.rules.unjudged == "keep" else "left out"
        names = some_of([label.rpartition("_")[2] for label in self.unjudged])
        return (
            f"The model cannot judge {len(self.unjudged):,} of the {len(self._labels):,} classes of "
            f"{self.classifier.name}, which are {fate}: {names}."
        )

    def labels_for(self, values: Floats) -> list[str]:
        """From every species' value: the expected classes, highest first, then the others that are kept.

        Empty if no class is expected or included, however many are unjudged.
        """
        scores = values[self._rows]
        reached = np.flatnonzero((scores >= self.rules.threshold) & ~self._excluded[self._owners])
        if np.isnan(scores[0]) or not (len(reached) or self._included.any()):
            return []
        ranked = self._owners[reached[np.argsort(-scores[reached], kind="stable")]]
        return list(dict.fromkeys(self._labels[np.append(ranked, self._kept_anyway)].tolist()))

    def list_for(self, values: Floats) -> ClassList:
        if not (labels := self.labels_for(values)):
            raise InputError(
                f"No species reaches {self.rules.threshold:g} there, or all that do are excluded. "
                f"Check the coordinates, or lower --threshold. {EMPTY_MEANS_ALL}"
            )
        return ClassList(tuple(labels), self.unjudged, self.note)

    def _named(self, names: Names) -> Flags:
        named = np.zeros(len(self.classifier.labels), dtype=bool)
        named[[self.classifier.find(name) for name in listed_names(names)]] = True
        return named

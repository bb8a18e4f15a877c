"""A classifier's classes, and which of a model's species speak for each. Nothing here imports torch."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.name_lists import read_lines
from rangescope.species import Species, SpeciesList, parse_label

BIRDNET = "birdnet-2.4"
OWN_NAMES = "model"


@dataclass(frozen=True)
class Classifier:
    """The classes of a sound classifier. `SpeciesList.matches` ties them to a model's species."""

    name: str
    labels: tuple[str, ...]  # as its species lists spell them
    classes: SpeciesList

    @classmethod
    def open(cls, source: AnyPath, own: SpeciesList) -> Self:
        """BirdNET 2.4, the model's `own` names, or a file of labels."""
        if str(source).lower() == OWN_NAMES:
            return cls("the model's own names", tuple(map(_label_of, own)), own)
        if str(source).lower() == BIRDNET:
            name = "BirdNET 2.4"
            return cls(name, tuple(taxonomy.birdnet_classes()), SpeciesList(_birdnet_classes(), name))
        path = Path(source)
        if not path.is_file():
            raise InputError(
                f"There is no classifier {source}. Give {BIRDNET}, {OWN_NAMES}, or a file of labels.",
                options=["classifier"],
            )
        lines = list(dict.fromkeys(read_lines(path)))
        classes = SpeciesList(map(parse_label, lines), path.name)
        labels = (_label_of(one) if "\t" in line else line for line, one in zip(lines, classes, strict=True))
        return cls(path.name, tuple(labels), classes)

    def find(self, name: str) -> int:
        """The class meant by a whole label, or by any name or code."""
        if name in self.labels:
            return self.labels.index(name)
        return self.classes.find(name).row


def completed(detected: Species) -> Species:
    """With the scientific name, for a table of results that has only a code or a common name, in whatever language."""
    name = detected.scientific_name
    if name in taxonomy.birds() or name not in ("", detected.common_name):
        return detected
    # BirdNET's own meaning comes first, since a few names have passed to other birds.
    for key in (detected.common_name, detected.code):
        if known := _birdnet_classes_by_name().get(key.casefold()):
            return detected._replace(scientific_name=known.scientific_name)
    for key in (detected.common_name, detected.code):
        meanings = taxonomy.names_like(key)
        # A class of another classifier, such as "Rain", could be a banding code by chance.
        if len(meanings) == 1 and meanings[0].source != taxonomy.Source.BANDING:
            return detected._replace(scientific_name=meanings[0].taxon)
    return detected


def _birdnet_classes() -> list[Species]:
    return [Species(code, *label.split("_", 1)) for label, code in taxonomy.birdnet_classes().items()]


@cache
def _birdnet_classes_by_name() -> dict[str, Species]:
    return {name.casefold(): one for one in _birdnet_classes() for name in (one.code, one.common_name)}


def _label_of(species: Species) -> str:
    return f"{species.scientific_name}_{species.common_name}"

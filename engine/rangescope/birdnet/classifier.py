"""A classifier's classes, and which of a model's species speak for each. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.name_lists import read_lines
from rangescope.species import Species, SpeciesList, parse_label
from rangescope.text import fold

BIRDNET, OWN_NAMES = "birdnet-2.4", "model"


@dataclass(frozen=True)
class Classifier:
    name: str
    labels: tuple[str, ...]  # as its species lists spell them
    classes: SpeciesList

    @classmethod
    def open(cls, source: AnyPath, own: SpeciesList) -> Self:
        """BirdNET 2.4, the model's `own` names, or a file of labels."""
        if str(source).lower() == OWN_NAMES:
            return cls("the model's own names", tuple(map(_label_of, own)), own)
        if str(source).lower() == BIRDNET:
            known = taxonomy.birdnet_classes()
            classes = (Species(code, *label.split("_", 1)) for label, code in known.items())
            return cls("BirdNET 2.4", tuple(known), SpeciesList(classes))
        if not Path(source).is_file():
            raise InputError(f"There is no classifier {source}. Give {BIRDNET}, {OWN_NAMES}, or a file of labels.")
        lines = list(dict.fromkeys(read_lines(source)))
        classes_read = SpeciesList(map(parse_label, lines))
        labels = (_label_of(one) if "\t" in line else line for line, one in zip(lines, classes_read, strict=True))
        return cls(Path(source).name, tuple(labels), classes_read)

    def find(self, name: str) -> int:
        """The class meant by a whole label, or by any name or code."""
        if name in self.labels:
            return self.labels.index(name)
        try:
            return self.classes.index(name)
        except InputError as error:
            raise InputError(str(error).replace("this model", self.name)) from None


class Match(NamedTuple):
    """A class counts as present where any of these species is."""

    rows: list[int]
    whole: bool  # if not, the model lacks some or all of what the class stands for, and cannot rule it out


def match_classes(known: SpeciesList, classes: Sequence[Species]) -> list[Match]:
    """By scientific name, synonym, common name or code, across splits and lumps. Any of the names may be empty."""
    by_code = {species.code.casefold(): row for row, species in enumerate(known) if species.code}
    by_common_name: dict[str, int | None] = {}
    for row, species in enumerate(known):
        name = species.common_name.casefold()
        by_common_name[name] = None if name in by_common_name else row

    def itself(one: Species) -> int | None:
        if one in own:
            return own[one]
        lump = taxonomy.lumped_into(one.reference_name)
        choices = (
            known.same_as(one.scientific_name, one.common_name),
            by_common_name.get(one.common_name.casefold()),
            by_code.get(one.code.casefold()),
            known.same_as(lump) if lump else None,
        )
        return next((row for row in choices if row is not None), None)

    own = {species: row for row, species in enumerate(known)}
    found = [itself(one) for one in classes]
    # A part that the classifier tells apart is not also counted as the species that it was split from.
    claimed = set(found)
    matches = []
    for one, same in zip(classes, found, strict=True):
        nearest = known.match(one.scientific_name) if same is None else same
        parts = [part for part in known.split_parts(one.reference_name) if part not in claimed]
        matches.append(Match(([] if nearest is None else [nearest]) + parts, nearest is not None))
    return matches


def completed(one: Species) -> Species:
    """With the scientific name, for a table that has only a code or a common name, in whatever language."""
    if one.scientific_name in taxonomy.birds() or one.scientific_name not in ("", one.common_name):
        return one
    label = taxonomy.birdnet_label(one.code, one.common_name)
    bird = taxonomy.bird_named(one.common_name)
    name = label.partition("_")[0] if label else bird.scientific_name if bird else None
    return one._replace(
        scientific_name=name or taxonomy.translated_birds().get(fold(one.common_name), one.scientific_name)
    )


def _label_of(species: Species) -> str:
    return f"{species.scientific_name}_{species.common_name}"

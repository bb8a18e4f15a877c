"""Finding the species that a user named, and what they should be told of names that have changed."""

import os
from typing import Any, NamedTuple

from rangescope.layers.selection import EVERY_SPECIES, SpeciesNames, is_many
from rangescope.name_lists import listed_names
from rangescope.species import SpeciesList


class NamedSpecies(NamedTuple):
    indices: list[int] | None  # None if no species was named
    notes: list[str]  # a sentence for each name that has been split or lumped


def find_species(known: SpeciesList, species: SpeciesNames) -> NamedSpecies:
    """From one species, a list, or "all". A name that ends in .txt is a file of names."""
    if species is None:
        return NamedSpecies(None, [])
    is_one_entry = isinstance(species, str | os.PathLike) or not is_many(species)
    entries: Any = [species] if is_one_entry else species
    names: list[Any] = []
    for entry in entries:
        names += listed_names(entry) if isinstance(entry, str | os.PathLike) else [entry]
    if names == [EVERY_SPECIES]:
        return NamedSpecies(list(range(len(known))), [])
    found = [known.find(name) for name in names]
    notes = dict.fromkeys(one.note for one in found if one.note)
    return NamedSpecies([one.row for one in found] or None, list(notes))

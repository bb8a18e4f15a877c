"""The birds as they are outside the breeding season, from model-labelled winters. See labels/README.md."""

import tomllib
from dataclasses import replace

from descriptions import RESIDENT, WINTER, Description, read_heights
from starter_labels import LABELS, rows_by_name

from rangescope.species import SpeciesList

# A migrant with no label may well winter on a plateau, however low the land on which it breeds.
_LEAST_CEILING_OF_A_MIGRANT_M = 1500


def labelled_winters(birds: SpeciesList) -> tuple[dict[int, str], dict[int, str]]:
    """The labels of elevation and of habitat, by bird."""
    rows = rows_by_name(birds)
    labels = tomllib.loads((LABELS / "winters.toml").read_text("utf-8"))
    elevations, habitats = (
        {rows[name]: label for label, names in labels[table].items() for name in names.split(", ")}
        for table in ("elevation", "habitat")
    )
    return elevations, habitats


def in_winter(description: Description, elevation: str | None, habitat: str | None) -> Description:
    """With its winter's heights and habitats in place of the breeding season's."""
    heights = description.heights
    if elevation:
        heights = read_heights(elevation)
    elif WINTER in description.sections and RESIDENT not in description.sections and not description.at_sea:
        heights = [[low, max(high, _LEAST_CEILING_OF_A_MIGRANT_M), lat] for low, high, lat in heights]
    return replace(description, heights=heights, habitats=habitat.split("/") if habitat else description.habitats)

"""What a model with range limits knows of each range without computing it. Nothing here imports torch."""

from dataclasses import dataclass

from rangescope.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class RangeFacts:
    """Each array has one row for each of the model's species."""

    from_description: Flags  # whether the range rests on a description, because records of the bird are too few
    peak: Floats  # the value that the species reaches in the best part of its range, before local habitat
    best_lat: Floats
    best_lon: Floats
    best_week: Integers
    bounds: Floats  # west, south, east and north around most of the range; east passes 180 if the range crosses it

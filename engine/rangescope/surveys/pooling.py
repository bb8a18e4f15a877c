"""Summing usable records by site, on disk. Only the sums come into memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rangescope.errors import InputError
from rangescope.species import Species
from rangescope.surveys.observations import Observations, ReadingReport
from rangescope.tables.reading import Workspace

MAX_PAIRS = 200_000_000
# Among presence records, a species' absence from a cell and week counts half when this many records were made there.
_RECORDS_FOR_HALF_WEIGHT = 10


@dataclass(frozen=True)
class Pooling:
    """SQL for how records become sites."""

    site_key: str
    visits_view: str = "records"  # whose usable rows make the sites
    visit_count: str = "1"
    rate: str = "max(rate)"
    absence_weight: str = "1"

    @classmethod
    def of_survey(cls) -> Self:
        return cls("hash(visit, first_week, week_count)")

    @classmethod
    def of_cells(cls, degrees: float) -> Self:
        """Where every species that was found in a cell and week is listed."""
        return cls(cell_key(degrees))

    @classmethod
    def of_presences(cls, degrees: float) -> Self:
        return cls(cell_key(degrees), absence_weight=f"count(*) / (count(*) + {_RECORDS_FOR_HALF_WEIGHT})")

    @classmethod
    def of_checklists(cls, degrees: float, visits_view: str) -> Self:
        visits = "count(DISTINCT hash(visit))"
        return cls(cell_key(degrees), visits_view, visits, rate=f"least(1, {visits} / any_value(visits))")


def cell_key(degrees: float) -> str:
    return f"hash(floor(lat / {degrees}), floor(lon / {degrees}), first_week, week_count)"


def pool(space: Workspace, pooling: Pooling, species: tuple[Species, ...], report: ReadingReport) -> Observations:
    """From the view `records`, as `judging.judge` makes one. `species` are those of its usable rows."""
    numbered = ((number, one.scientific_name) for number, one in enumerate(species))
    space.create("names", {"species": "INTEGER", "name": "VARCHAR"}, numbered)
    space.db.execute(f"""
        CREATE TABLE sites AS
        SELECT (row_number() OVER (ORDER BY lat, lon, first_week, key) - 1)::INTEGER AS site, * FROM (
            SELECT {pooling.site_key} AS key, round(avg(lat), 7) AS lat, round(avg(lon), 7) AS lon,
                any_value(first_week) AS first_week, any_value(week_count) AS week_count,
                {pooling.visit_count} AS visits, ({pooling.absence_weight})::FLOAT AS absence_weight
            FROM {pooling.visits_view} WHERE problem IS NULL GROUP BY key);
        CREATE TABLE pairs AS
        SELECT site, species, ({pooling.rate})::FLOAT AS rate
        FROM (SELECT {pooling.site_key} AS key, name, visit, rate FROM records WHERE problem IS NULL AND rate > 0)
            JOIN (SELECT key, site, visits FROM sites) USING (key) JOIN names USING (name)
        GROUP BY site, species""")
    ((count,),) = space.db.sql("SELECT count(*) FROM pairs").fetchall()
    if count > MAX_PAIRS:
        raise InputError(f"{report.name} holds over {MAX_PAIRS:,} pairs of site and species. Split it by region.")
    site_fields = "lat, lon, first_week, week_count, absence_weight"
    sites = space.db.sql(f"SELECT {site_fields} FROM sites ORDER BY site").fetchnumpy()
    pairs = space.db.sql("FROM pairs ORDER BY site, species").fetchnumpy()
    return Observations(
        species=species,
        starts=np.searchsorted(pairs["site"], np.arange(len(sites["lat"]) + 1, dtype=np.int32)),
        found=np.asarray(pairs["species"]),
        rates=np.asarray(pairs["rate"]),
        report=report,
        **{name: np.asarray(column) for name, column in sites.items()},
    )

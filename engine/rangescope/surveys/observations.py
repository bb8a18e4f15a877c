"""Observations of any origin, in one form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rangescope.arrays import Flags, Floats, Integers
from rangescope.species import Species, SpeciesList
from rangescope.tables.rows import lines_text
from rangescope.weeks import SEASONS, WEEKS


@dataclass(frozen=True)
class ReadingReport:
    """What became of a file's rows."""

    name: str
    kind: str
    rows: int
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    lines: dict[str, list[int]] = field(default_factory=dict)  # the first few for each reason, where they are known
    notes: tuple[str, ...] = ()  # whole sentences

    def __str__(self) -> str:
        reasons = ", ".join(
            f"{count:,} {reason}{lines_text(self.lines.get(reason, ()), count)}"
            for reason, count in self.skipped.items()
        )
        skipped = f"{sum(self.skipped.values()):,} skipped: {reasons}" if self.skipped else "none skipped"
        counts = f"{self.name}: {self.kind}, {self.rows:,} {'row' if self.rows == 1 else 'rows'}, {skipped}"
        return " ".join([f"{counts}.", *self.notes]) if self.notes else counts


@dataclass(frozen=True)
class Observations:
    """Sites, each a place in a week or a season, and how often each species was found at them.

    A species in `species` that a site lacks is a zero there. A species that is not in `species` is unknown.
    """

    species: tuple[Species, ...]
    lat: Floats
    lon: Floats
    first_week: Integers
    week_count: Integers
    absence_weight: Floats  # 1 where observers listed all they found; less where a zero may only mean that few looked
    # Site i found the species found[starts[i]:starts[i + 1]], on that share of its visits.
    starts: Integers
    found: Integers
    rates: Floats
    report: ReadingReport

    @classmethod
    def of_season(
        cls, species: tuple[Species, ...], lat: Floats, lon: Floats, rates: Floats, season: str, report: ReadingReport
    ) -> Self:
        """From a whole table of rates [sites, species]."""
        sites, found = np.nonzero(rates)
        weeks = SEASONS[season]
        return cls(
            species=species,
            lat=lat,
            lon=lon,
            first_week=np.full(len(lat), weeks[0]),
            week_count=np.full(len(lat), len(weeks)),
            absence_weight=np.ones(len(lat), np.float32),
            starts=np.searchsorted(sites, np.arange(len(lat) + 1)),
            found=found,
            rates=rates[sites, found],
            report=report,
        )

    def __len__(self) -> int:
        return len(self.lat)

    def week(self, sites: Integers, step: Integers | int) -> Integers:
        """The week that lies `step` weeks into each site's span."""
        return (self.first_week[sites] - 1 + step) % WEEKS + 1

    def entries(self, sites: Integers) -> tuple[Integers, Integers]:
        """For everything found at these sites: its position in `sites`, and its position in `found` and `rates`."""
        counts = self.starts[sites + 1] - self.starts[sites]
        rows = np.repeat(np.arange(len(sites)), counts)
        return rows, np.arange(len(rows)) + (self.starts[sites] - np.cumsum(counts) + counts)[rows]

    def table(self, sites: Integers) -> Floats:
        """Rates [sites, species], zero-filled."""
        rows, entries = self.entries(sites)
        rates = np.zeros((len(sites), len(self.species)), dtype=np.float32)
        rates[rows, self.found[entries]] = self.rates[entries]
        return rates

    def sites_with(self, species: Species) -> Integers:
        """Where a model's species was found, under whichever name."""
        columns = SpeciesList(self.species).covering([species])[0]
        return np.unique(np.searchsorted(self.starts, np.flatnonzero(np.isin(self.found, columns)), "right") - 1)

    def where(self, keep: Flags) -> Self:
        """Only some of the sites."""
        counts = np.diff(self.starts)
        kept = np.repeat(keep, counts)
        return replace(
            self,
            lat=self.lat[keep],
            lon=self.lon[keep],
            first_week=self.first_week[keep],
            week_count=self.week_count[keep],
            absence_weight=self.absence_weight[keep],
            starts=np.concatenate([[0], np.cumsum(counts[keep])]),
            found=self.found[kept],
            rates=self.rates[kept],
        )


def species_of(observations: Sequence[Observations]) -> SpeciesList:
    """Each species once, however its name differs between the files."""
    found: dict[str, Species] = {}
    for one in observations:
        for species in one.species:
            found.setdefault(species.reference_name, species)
    return SpeciesList(found.values())

"""The one species matcher: which species of one list hold the records of a species of another.

Each species stands for some taxa (see `taxonomy.extent`). Two species match where those overlap.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from rangescope import taxonomy
from rangescope.species.labels import Species


class Match(NamedTuple):
    """The species of a list that make up one species of another source."""

    rows: list[int]  # the one that bears or includes its name first, then the parts that were split from it
    whole: bool  # if not, the list has at most some of those parts, so it cannot rule the species out


class Matcher:
    """Matches the species of other sources to one list."""

    def __init__(self, species: Sequence[Species]) -> None:
        self._species = species

    @cached_property
    def taxa(self) -> list[str]:
        """The taxon of each row."""
        return [taxonomy.taxon_of(one.scientific_name, one.common_name) for one in self._species]

    def match_all(self, others: Sequence[Species]) -> list[Match]:
        """A match for each of `others`. A part that they list separately is not also counted in its whole."""
        if tuple(others) == self._species:
            return [Match([row], True) for row in range(len(others))]
        taxa = [taxonomy.taxon_of(other.scientific_name, other.common_name) for other in others]
        listed = set(taxa)
        return [
            self._match(other, taxonomy.extent(taxon, other.common_name, listed))
            for other, taxon in zip(others, taxa, strict=True)
        ]

    def rows_holding(self, taxa: Iterable[str]) -> list[int]:
        """The rows that stand for any of the taxa, in the order of the taxa."""
        return list(dict.fromkeys(row for taxon in taxa for row in self._rows_by_taxon.get(taxon, ())))

    def _match(self, other: Species, taxa: list[str]) -> Match:
        rows = self.rows_holding(taxa)
        if not rows and not taxonomy.is_taxon(taxa[0]):
            rows = self._rows_by_label(other)
            return Match(rows, bool(rows))
        same_label = [row for row in rows if self._species[row] == other]
        if same_label:
            # A model can have two outputs of one name, and the whole label tells them apart.
            rows = same_label + [row for row in rows if self.taxa[row] != taxa[0]]
        return Match(rows, taxa[0] in self._rows_by_taxon)

    def _rows_by_label(self, other: Species) -> list[int]:
        """For what the taxonomy does not know, such as a frog: the one species with its common name or code."""
        for name in (other.common_name, other.code):
            rows = self._rows_by_common_name_or_code.get(name.casefold(), [])
            if name and len(rows) == 1:
                return list(rows)
        return []

    @cached_property
    def _rows_by_taxon(self) -> dict[str, list[int]]:
        """The rows that stand for each taxon: those that bear its name, then those that include it."""
        rows = defaultdict(list)
        for row, taxon in enumerate(self.taxa):
            if taxon:
                rows[taxon].append(row)
        listed = set(self.taxa)
        for row, taxon in enumerate(self.taxa):
            for part in taxonomy.extent(taxon, self._species[row].common_name, listed)[1:]:
                rows[part].append(row)
        return dict(rows)

    @cached_property
    def _rows_by_common_name_or_code(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, one in enumerate(self._species):
            for name in {one.common_name.casefold(), one.code.casefold()}:
                rows[name].append(row)
        return dict(rows)

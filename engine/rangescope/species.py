"""A model's species, and finding them by any name. A species is identified by its index, since names can repeat."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.text import fold


class Species(NamedTuple):
    code: str
    scientific_name: str
    common_name: str

    def __str__(self) -> str:
        named = self.common_name != self.scientific_name
        return f"{self.common_name} ({self.scientific_name})" if named else self.scientific_name

    @property
    def reference_name(self) -> str:
        return taxonomy.reference_name(self.scientific_name, self.common_name)

    @property
    def is_seabird(self) -> bool:
        return taxonomy.is_seabird(self.scientific_name)

    def name_in(self, language: str) -> str:
        """The common name in a language, or the model's own where there is no translation."""
        names = taxonomy.translations(language)
        return names.get(self.reference_name, self.common_name) if names else self.common_name


def parse_label(label: str) -> Species:
    """From an id and both names with tabs between, "Scientific_Common", "Scientific, Common", or one name alone."""
    plain = unicodedata.normalize("NFC", label)
    fields = plain.split("\t") if "\t" in plain else ["", *plain.split("_" if "_" in plain else ",", 1)]
    code, scientific, common = (" ".join(field.strip().strip('"').split()) for field in [*fields, "", ""][:3])
    return Species(code, scientific, common or scientific)


class SpeciesList:
    def __init__(self, species: Iterable[Species]) -> None:
        self._species = tuple(species)
        self._searchable: dict[str, tuple[list[str], list[int]]] = {}
        self._vocabularies: dict[str, list[str]] = {}
        self._shown_names: dict[str, list[str]] = {}

    def __reduce__(self) -> tuple[type, tuple[tuple[Species, ...]]]:
        """Sent to another process without its indexes, which are many times larger."""
        return SpeciesList, (self._species,)

    def __len__(self) -> int:
        return len(self._species)

    def __getitem__(self, index: int) -> Species:
        return self._species[index]

    def __iter__(self) -> Iterator[Species]:
        return iter(self._species)

    def index(self, wanted: str | int | Species) -> int:
        """The index of the one species meant by a common name in any language, scientific name, code, or label."""
        if not isinstance(wanted, str | Species):
            if not 0 <= wanted < len(self):
                raise InputError(f"Species number {wanted} is outside 0–{len(self) - 1}.")
            return int(wanted)
        name = wanted.scientific_name if isinstance(wanted, Species) else wanted
        found = self._own_names.get(fold(name)) or self._other_names.get(fold(name), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{name!r} can mean {self._listed(found, ' or ')}. Give the scientific name.")
        if "_" in name and " " in (scientific := parse_label(name).scientific_name):
            return self.index(scientific)
        if bird := taxonomy.bird_named(name):
            raise InputError(f"{bird.common_name} ({bird.scientific_name}) is not in this model.")
        if (translated := self.same_as(taxonomy.translated_birds().get(fold(name), "?"))) is not None:
            return translated
        near = self.search(name, limit=3)
        hint = f"Did you mean {self._listed(near, ', or ')}?" if near else "Try its scientific name."
        raise InputError(f"{name!r} is not in this model. {hint}")

    def search(self, query: str, language: str = taxonomy.ENGLISH, limit: int = 12) -> list[int]:
        """Indices for a name that may be partial, misspelt or out of date, best first."""
        from rapidfuzz import fuzz, process

        wanted = fold(query)
        if not wanted:
            return []
        names, owners = self._search_names(language)
        hits = _rows_containing(names, wanted)

        def closeness(row: int) -> tuple[bool, bool, bool, int]:
            name = f" {names[row]} "
            return name != f" {wanted} ", f" {wanted} " not in name, f" {wanted}" not in name, len(name)

        hits.sort(key=closeness)
        if not hits:
            for spelling in _respellings(wanted, self._words(language)):
                hits += sorted(_rows_containing(names, spelling), key=lambda row: len(names[row]))
        if not hits:
            hits = [row for *_, row in process.extract(wanted, names, scorer=fuzz.ratio, limit=limit, score_cutoff=75)]
        return list(dict.fromkeys(owners[row] for row in hits))[:limit]

    def containing(self, text: str, language: str = taxonomy.ENGLISH) -> list[int]:
        """Indices of the species whose common or scientific name holds every word of the text."""
        if language not in self._shown_names:
            self._shown_names[language] = [fold(f"{one.name_in(language)} {one.scientific_name}") for one in self]
        return _rows_containing(self._shown_names[language], fold(text))

    def prepare_search(self) -> Iterator[None]:
        """Build the indexes behind `search`, pausing between them, so that the first search is as quick as the rest."""
        for index in ("_by_reference_name", "_own_names", "_other_names"):
            getattr(self, index)
            yield
        self.search("a")

    def row_of(self, scientific_name: str) -> int | None:
        """The index of a species by the model's own scientific name, to the letter."""
        return self._by_scientific_name.get(scientific_name)

    def same_as(self, scientific_name: str, common_name: str = "") -> int | None:
        """The index of a species as another source names it, whatever has been renamed."""
        exact = self.row_of(" ".join(scientific_name.split()).capitalize())
        if exact is not None:
            return exact
        return self._by_reference_name.get(taxonomy.reference_name(scientific_name, common_name))

    def match(self, scientific_name: str, common_name: str = "") -> int | None:
        """`same_as`, or else the species that it was split from."""
        same = self.same_as(scientific_name, common_name)
        return same if same is not None else self._by_reference_name.get(taxonomy.split_from(scientific_name) or "")

    def split_parts(self, reference_name: str) -> list[int]:
        """Our species that used to be part of this one."""
        return self._split_parts.get(reference_name, [])

    def covering(self, others: Sequence[Species]) -> list[list[int]]:
        """For each of another source's species, ours that make it up: none, one, or the parts it was split into."""
        # A whole label comes first, since a model can have two outputs of one name.
        rows = {species: index for index, species in enumerate(self)}
        matched = [rows[other] if other in rows else self.match(*other[1:]) for other in others]
        claimed = set(matched)
        return [
            ([] if index is None else [index])
            + [part for part in self.split_parts(other.reference_name) if part not in claimed]
            for other, index in zip(others, matched, strict=True)
        ]

    def _listed(self, indices: list[int], separator: str) -> str:
        return separator.join(str(self[index]) for index in indices)

    def _words(self, language: str) -> list[str]:
        if language not in self._vocabularies:
            self._vocabularies[language] = sorted(set(" ".join(self._search_names(language)[0]).split()))
        return self._vocabularies[language]

    def _search_names(self, language: str) -> tuple[list[str], list[int]]:
        if language not in self._searchable:
            pairs = [
                (name, index)
                for names in (self._own_names, self._other_names)
                for name, indices in names.items()
                for index in indices
            ]
            if language != taxonomy.ENGLISH:
                pairs += [(fold(species.name_in(language)), index) for index, species in enumerate(self)]
            self._searchable[language] = [name for name, _ in pairs], [index for _, index in pairs]
        return self._searchable[language]

    @cached_property
    def _by_scientific_name(self) -> dict[str, int]:
        return {species.scientific_name: index for index, species in enumerate(self)}

    @cached_property
    def _by_reference_name(self) -> dict[str, int]:
        found = {species.reference_name: index for index, species in enumerate(self)}
        # A species that bears the reference name itself outranks one that only shares its common name.
        return found | {name: index for name, index in self._by_scientific_name.items() if name in found}

    @cached_property
    def _split_parts(self) -> dict[str, list[int]]:
        parts = defaultdict(list)
        for index, species in enumerate(self):
            if whole := taxonomy.split_from(species.scientific_name):
                parts[whole].append(index)
        return dict(parts)

    @cached_property
    def _own_names(self) -> dict[str, list[int]]:
        return _grouped((name, index) for index, species in enumerate(self) for name in species)

    @cached_property
    def _other_names(self) -> dict[str, list[int]]:
        """Names and codes from other taxonomies. One that has since been split leads to all of its parts."""
        pairs: list[tuple[str, int]] = []
        for reference, index in self._by_reference_name.items():
            if bird := taxonomy.birds().get(reference):
                owners = [index, *self.split_parts(reference)]
                pairs += [(name, owner) for name in bird if name not in self[index] for owner in owners]
        for synonym in taxonomy.synonyms().values():
            if (matched := self.match(synonym.name)) is not None:
                pairs += [(synonym.name, matched), (synonym.common_name, matched)]
        return _grouped(pairs)


def _respellings(wanted: str, vocabulary: list[str]) -> list[str]:
    """The query with each word swapped for like ones that some name has, the closest first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    # Codes have digits or are six letters squeezed from a name, so whole words win ties by being longer.
    choices = [
        sorted(
            process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=1 + (len(word) > 6), limit=20),
            key=lambda found: (found[1], -len(found[0])),
        )[:4]
        or [(word, 0, 0)]
        for word in wanted.split()[:4]
    ]
    ranked = sorted(product(*choices), key=lambda words: sum(distance for _, distance, _ in words))
    return [" ".join(word for word, *_ in words) for words in ranked[:12]]


def _rows_containing(names: list[str], wanted: str) -> list[int]:
    rows = list(range(len(names)))
    for word in wanted.split():
        rows = [row for row in rows if word in names[row]]
    return rows


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for name, index in pairs:
        if name and index not in (owners := groups.setdefault(fold(name), [])):
            owners.append(index)
    return groups

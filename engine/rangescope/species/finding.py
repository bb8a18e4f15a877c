"""Finding a list's species by a name of any kind. The library and the search box both start from `Finder.meanings`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from rangescope import taxonomy
from rangescope.species.labels import Species, parse_label
from rangescope.species.matching import Matcher
from rangescope.taxonomy import Name, Source, name_key

_PARTS_NAMED_IN_A_NOTE = 4


class Found(NamedTuple):
    """The species that a name means.

    Attributes:
        row: Its index in the list.
        note: A sentence for the user where the name has meant more or less than this species, or else None.
    """

    row: int
    note: str | None


class Suggestion(NamedTuple):
    """A species that a search has found.

    Attributes:
        row: Its index in the list.
        other_name: The name that matched, where it is not one of the species' own, or else None.
    """

    row: int
    other_name: str | None


class Finder:
    """Finds the species of one list."""

    def __init__(self, species: Sequence[Species], matcher: Matcher) -> None:
        self._species = species
        self._matcher = matcher
        self._search_keys: dict[str, list[str]] = {}
        self._vocabularies: dict[str, list[str]] = {}

    def meanings(self, name: str) -> list[Found]:
        """The species that a whole name, code or label can mean. The list's own names rule."""
        key = name_key(name)
        names = taxonomy.names_like(name)
        if key in self._own_rows:
            return [Found(row, self._note(name, names[0], row) if names else None) for row in self._own_rows[key]]
        if names:
            found = {row: Found(row, self._note(name, one, row)) for one in names for row in self._rows_named(one)}
            return list(found.values())
        if "_" in name or "\t" in name:
            return self._meanings_of_label(parse_label(name))
        return []

    def meanings_of_species(self, species: Species) -> list[Found]:
        """The species that another source's label can mean."""
        if species in self._species:
            return [Found(self._species.index(species), None)]
        return self._meanings_of_label(species)

    def suggest(self, query: str, language: str, limit: int) -> list[Suggestion]:
        """Species for a name that may be partial, misspelt or out of date, best first."""
        key = name_key(query)
        if not key:
            return []
        names = taxonomy.names_like(query)
        exact = [self._suggestion(found.row, names[0].text if names else query) for found in self.meanings(query)]
        exact += self._suggestions_for_names(names)
        partial = self._suggestions_for_keys(_containing(self._keys_in(language), key), language)

        is_english = key in self._own_rows or any(name.source < Source.BANDING for name in names)
        if is_english:
            return _first(chain(exact, partial), limit)
        if exact:
            # "Star" is German for a starling, and WREN is the Wrentit's code. Such a match is shown, but not first.
            whole_words = (one for one in self._keys_in(language) if f" {key} " in one)
            leading = _first(self._suggestions_for_keys(whole_words, language), limit - 1)
            return _first(chain(leading, exact, partial), limit)
        return _first(partial, limit) or _first(self._guesses(key, language, limit), limit)

    def prepare(self) -> Iterator[None]:
        """Build the indexes behind `suggest`, pausing between them."""
        self._matcher.rows_holding([""])
        yield
        taxonomy.translated_names()
        yield
        self._keys_in(taxonomy.ENGLISH)

    def _meanings_of_label(self, label: Species) -> list[Found]:
        taxon = taxonomy.taxon_of(label.scientific_name, label.common_name)
        # The common name tells how much the label stands for, and the scientific name which part is meant.
        name = Name(label.common_name, taxon, Source.SYNONYM)
        rows = self._own_rows.get(name_key(label.scientific_name)) or self._rows_named(name, by_english_name=False)
        return [Found(row, self._note(label.scientific_name, name, row)) for row in rows]

    def _rows_named(self, name: Name, *, by_english_name: bool = True) -> list[int]:
        """The part that kept the name. If the list lacks that one, the other parts."""
        kept = self._matcher.rows_holding([name.taxon])[:1]
        rows = self._matcher.rows_holding(_extent(name))
        if by_english_name and len(rows) > 1:
            # Yellow Warbler lives on in American Yellow Warbler, while its scientific name went to Mangrove Warbler.
            ending = f" {name_key(name.text)}"
            heirs = [row for row in rows if name_key(self._species[row].common_name).endswith(ending)]
            if len(heirs) == 1:
                return heirs
        return kept or rows

    def _note(self, asked: str, name: Name, row: int) -> str | None:
        """How the species in `row` differs from what the name has meant."""
        taxon = self._matcher.taxa[row]
        species = self._species[row]
        if taxon != name.taxon and row in self._matcher.rows_holding([name.taxon]):
            return f"In this model, {asked!r} is part of {species}."
        taxa = _extent(name)
        parts = [taxonomy.birds()[one] for one in taxa if one in taxonomy.birds()]
        others = [part.common_name for part in parts if row not in self._matcher.rows_holding([part.scientific_name])]
        if taxon not in taxa or not others:
            return None
        return f"{asked!r} has been split. This is {species}, without {_in_words(others)}."

    def _guesses(self, key: str, language: str, limit: int) -> Iterator[Suggestion]:
        """For a query that is part of no English name: translations, other spellings, then whatever is like it."""
        from rapidfuzz import fuzz, process

        foreign = [f" {one} " for one in _containing_all(taxonomy.translated_names().keys, key)]
        foreign.sort(key=len)
        yield from self._suggestions_for_translations(one for one in foreign if f" {key} " in one)

        keys = self._keys_in(language)
        respelt = [
            one for spelling in _respellings(key, self._words(language)) for one in _containing_all(keys, spelling)
        ]
        yield from self._suggestions_for_keys(respelt, language)
        yield from self._suggestions_for_translations(_containing(foreign, key))
        if not respelt and not foreign:
            alike = process.extract(f" {key} ", keys, scorer=fuzz.ratio, limit=limit, score_cutoff=78)
            yield from self._suggestions_for_keys((one for one, *_ in alike), language)

    def _suggestions_for_keys(self, keys: Iterable[str], language: str) -> Iterator[Suggestion]:
        for padded in keys:
            key = padded.strip()
            for row in self._own_rows.get(key, ()):
                yield Suggestion(row, None)
            # Any few letters are part of some banding code, so only a whole one counts.
            names = [name for name in taxonomy.english_names().lookup(key) if name.source != Source.BANDING]
            yield from self._suggestions_for_names(names)
            if language != taxonomy.ENGLISH:
                for taxon in taxonomy.taxa_by_translation(language).get(key, ()):
                    yield from (
                        Suggestion(row, None)
                        for row in self._matcher.rows_holding(taxonomy.extent(taxon, earlier=False))
                    )

    def _suggestions_for_translations(self, keys: Iterable[str]) -> Iterator[Suggestion]:
        for padded in keys:
            yield from self._suggestions_for_names(taxonomy.translated_names().lookup(padded.strip()))

    def _suggestions_for_names(self, names: Iterable[Name]) -> Iterator[Suggestion]:
        """A name that has been split leads to all of its parts."""
        for name in names:
            for row in self._matcher.rows_holding(_extent(name)):
                yield self._suggestion(row, name.text)

    def _suggestion(self, row: int, name: str) -> Suggestion:
        is_own = row in self._own_rows.get(name_key(name), ())
        return Suggestion(row, None if is_own else name)

    def _keys_in(self, language: str) -> list[str]:
        """The keys to search, shortest first, with a space at each end so that whole words are easy to tell."""
        if language not in self._search_keys:
            keys = chain(self._own_rows, taxonomy.english_names().keys, taxonomy.taxa_by_translation(language))
            self._search_keys[language] = [f" {key} " for key in sorted(dict.fromkeys(keys), key=len)]
        return self._search_keys[language]

    def _words(self, language: str) -> list[str]:
        """The words of the names of several words, which leaves the codes out."""
        if language not in self._vocabularies:
            names = [key for key in self._keys_in(language) if " " in key[1:-1]]
            single_words = [
                name_key(one.name_in(language)) for one in self._species if " " not in one.name_in(language)
            ]
            self._vocabularies[language] = sorted(set(" ".join(names + single_words).split()))
        return self._vocabularies[language]

    @cached_property
    def _own_rows(self) -> dict[str, list[int]]:
        """Rows by the keys of the list's own codes and names."""
        rows: dict[str, list[int]] = {}
        for row, species in enumerate(self._species):
            for name in species:
                if name and row not in (owners := rows.setdefault(name_key(name), [])):
                    owners.append(row)
        return rows


def _extent(name: Name) -> list[str]:
    """The taxa that a name has stood for since 2021."""
    return taxonomy.extent(name.taxon, name.text, earlier=False)


def _containing(keys: list[str], wanted: str) -> Iterator[str]:
    """The padded keys that hold every word: those with the whole words first, then those with a word so begun."""
    hits = _containing_all(keys, wanted)
    yield from (key for key in hits if f" {wanted} " in key)
    yield from (key for key in hits if f" {wanted}" in key)
    yield from hits


def _containing_all(keys: list[str], wanted: str) -> list[str]:
    for word in wanted.split():
        keys = [key for key in keys if word in key]
    return keys


def _first(suggestions: Iterable[Suggestion], limit: int) -> list[Suggestion]:
    """The first suggestion for each species, without asking for more than are needed."""
    by_row: dict[int, Suggestion] = {}
    for suggestion in suggestions:
        if len(by_row) >= limit:
            break
        by_row.setdefault(suggestion.row, suggestion)
    return list(by_row.values())


def _respellings(wanted: str, vocabulary: list[str]) -> list[str]:
    """The query with each word swapped for like ones that some name has, the closest first."""
    choices = [_like_words(word, vocabulary) for word in wanted.split()[:4]]
    ranked = sorted(product(*choices), key=lambda words: sum(edits for _, edits in words))
    return [" ".join(word for word, _ in words) for words in ranked[:12]]


def _like_words(word: str, vocabulary: list[str]) -> list[tuple[str, int]]:
    """The few words nearest to one, each with the number of edits between them."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    most_edits = 2 if len(word) > 6 else 1
    found = process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=most_edits, limit=20)
    # A letter is more often dropped than added, so the longer word wins a tie.
    found.sort(key=lambda one: (one[1], -len(one[0])))
    return [(other, int(edits)) for other, edits, _ in found[:4]] or [(word, 0)]


def _in_words(names: list[str]) -> str:
    if len(names) > _PARTS_NAMED_IN_A_NOTE:
        named = names[: _PARTS_NAMED_IN_A_NOTE - 1]
        names = [*named, f"{len(names) - len(named)} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"

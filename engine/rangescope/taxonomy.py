"""What Rangescope knows about birds apart from any model: AviList 2025, other names, splits, lumps and translations.

A *taxon* is an AviList species, or a species of another checklist that AviList lumps into one, such as Hoary Redpoll.
Each has one scientific name here, whatever a source calls it. `resources/recipes/names.py` builds the tables.
"""

import zipfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from enum import IntEnum
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

from rangescope.errors import InputError
from rangescope.text import fold
from rangescope_resources import FOLDER

ENGLISH = "en"
LANGUAGES = {
    ENGLISH: "English", "af": "Afrikaans", "ar": "Arabic", "bg": "Bulgarian", "ca": "Catalan", "zh": "Chinese",
    "hr": "Croatian", "cs": "Czech", "da": "Danish", "nl": "Dutch", "en_uk": "English (United Kingdom)",
    "fi": "Finnish", "fr": "French", "de": "German", "el": "Greek", "he": "Hebrew", "hu": "Hungarian",
    "is": "Icelandic", "in": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "lt": "Lithuanian",
    "ml": "Malayalam", "no": "Norwegian", "pl": "Polish", "pt_BR": "Portuguese (Brazil)",
    "pt_PT": "Portuguese (Portugal)", "ro": "Romanian", "ru": "Russian", "sr": "Serbian", "sk": "Slovak",
    "sl": "Slovenian", "es": "Spanish", "sv": "Swedish", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian",
}  # fmt: skip

# Genera whose members live at sea for part of the year.
_SEA_GENERA = frozenset(
    (  # noqa: SIM905
        "Aptenodytes Pygoscelis Eudyptula Spheniscus Megadyptes Eudyptes "  # penguins
        "Thalassarche Phoebetria Diomedea Phoebastria "  # albatrosses
        "Oceanites Garrodia Pelagodroma Fregetta Nesofregetta Hydrobates Oceanodroma "  # storm-petrels
        "Macronectes Fulmarus Thalassoica Daption Pagodroma Aphrodroma Pterodroma Halobaena Pachyptila Bulweria "
        "Pseudobulweria Procellaria Calonectris Ardenna Puffinus Pelecanoides "  # petrels and shearwaters
        "Phaethon Fregata Sula Morus Papasula Leucocarbo Urile Gulosus Poikilocarbo "  # tropicbirds to shags
        "Stercorarius Catharacta Alle Uria Alca Cepphus Brachyramphus Synthliboramphus Ptychoramphus Aethia "
        "Cerorhinca Fratercula "  # skuas and auks
        "Creagrus Rissa Pagophila Xema Rhodostethia Hydrocoloeus Larus Leucophaeus Chroicocephalus Ichthyaetus "
        "Anous Gygis Onychoprion Sternula Larosterna Sterna Thalasseus "  # gulls and terns
        "Saundersilarus Procelsterna Chlidonias Hydroprogne Gelochelidon Rynchops "  # more of them, and skimmers
        "Pelecanus Phalacrocorax Nannopterum Microcarbo Stictocarbo "  # pelicans and cormorants
        "Phalaropus Chionis Gavia Aechmophorus "  # phalaropes, sheathbills, loons and grebes
        "Somateria Polysticta Melanitta Clangula Histrionicus Bucephala Tachyeres"  # sea ducks
    ).split()
)
# Birds that do so too, in genera whose other members keep to fresh water or to land.
_SEA_SPECIES = frozenset(
    (
        "Aythya marila", "Branta bernicla", "Chloephaga hybrida", "Mergus serrator", "Podiceps auritus",
        "Podiceps cristatus", "Podiceps grisegena", "Podiceps major", "Podiceps nigricollis", "Podiceps occipitalis",
    )
)  # fmt: skip

IUCN_CATEGORIES = {
    "LC": "Least Concern",
    "NT": "Near Threatened",
    "VU": "Vulnerable",
    "EN": "Endangered",
    "CR": "Critically Endangered",
    "EW": "Extinct in the Wild",
    "EX": "Extinct",
    "DD": "Data Deficient",
    "NE": "Not Evaluated",
}
# For one bird. The Red List does have nearly all that AviList marks NE, but lumps or splits them otherwise.
IUCN_VERDICTS = IUCN_CATEGORIES | {"NE": "no category for these species limits"}


class Bird(NamedTuple):
    """A species of AviList 2025."""

    scientific_name: str
    common_name: str
    code: str  # eBird's, or the scientific name with a hyphen where eBird has none
    family: str
    order: str
    iucn: str  # a key of IUCN_CATEGORIES


class Source(IntEnum):
    """Where a name comes from. Where two sources give one name to different birds, the earlier one rules."""

    AVILIST = 0
    SYNONYM = 1
    EBIRD = 2
    OLDER_EBIRD = 3
    BIRDLIFE = 4
    BRITISH = 5
    BANDING = 6
    TRANSLATION = 7


class Name(NamedTuple):
    """A scientific name, common name or code, and the taxon that bears it."""

    text: str
    taxon: str
    source: Source


class Part(NamedTuple):
    """A taxon that some checklist includes under the name of another, the whole."""

    taxon: str
    relation: str  # AviList has "lumped" it into the whole, or it was "split" from it since 2021, or "split earlier"
    names_with: list[str]  # keys of the whole's English names and codes that have always included this part
    names_without: list[str]  # and of those that never have


class NameIndex:
    """Names in the order of their keys. A row is parsed only when it is asked for, since few ever are."""

    def __init__(self, member: str) -> None:
        self.keys = _lines(f"{member}-keys.txt")
        self._member = member

    def __getitem__(self, row: int) -> Name:
        text, taxon, source = self._rows[row].split("\t")
        return Name(text, taxon, Source(int(source)))

    def lookup(self, key: str) -> list[Name]:
        """The names with this key, from the source that rules."""
        names = self.lookup_all(key)
        return [name for name in names if name.source == names[0].source] if len(names) > 1 else names

    def lookup_all(self, key: str) -> list[Name]:
        """The names with this key, in the order of their sources."""
        first = bisect_left(self.keys, key)
        if self.keys[first : first + 1] != [key]:
            return []
        rows = range(first, bisect_right(self.keys, key, first))
        return sorted((self[row] for row in rows), key=lambda name: name.source)

    @cached_property
    def _rows(self) -> list[str]:
        return _lines(f"{self._member}.tsv")


def name_key(name: str) -> str:
    """What two spellings of a name share: no letter case, accents or punctuation, and one spelling of "grey"."""
    return fold(name).replace("gray", "grey")


def name_keys(names: Sequence[str]) -> list[str]:
    """The key of each name. Plain names are folded as one text, which is several times quicker."""
    is_plain = [name.isascii() and "\0" not in name for name in names]
    plain_keys = map(str.strip, name_key("\0".join(compress(names, is_plain))).split("\0"))
    return [next(plain_keys) if plain else name_key(name) for name, plain in zip(names, is_plain, strict=True)]


@cache
def birds() -> dict[str, Bird]:
    """The species of AviList by scientific name, in taxonomic order. The recently extinct are among them."""
    return {bird.scientific_name: bird for bird in (Bird._make(line.split("\t")) for line in _lines("birds.tsv"))}


@cache
def english_names() -> NameIndex:
    """The scientific names, English names and codes of every checklist."""
    return NameIndex("english")


@cache
def translated_names() -> NameIndex:
    """The common names in every language."""
    return NameIndex("translated")


def names_like(name: str) -> list[Name]:
    """What a whole name or code of any kind can mean: nothing, one taxon, or seldom more."""
    key = name_key(name)
    return english_names().lookup(key) or translated_names().lookup(key)


def is_taxon(scientific_name: str) -> bool:
    return scientific_name in birds() or scientific_name in _lumps()


def taxon_of(scientific_name: str, common_name: str = "") -> str:
    """The taxon of a species as any source names it. What is not a known bird keeps its own scientific name."""
    if scientific_name in birds():
        return scientific_name
    name = " ".join(scientific_name.split()).capitalize()
    if is_taxon(name):
        return name
    if name in _renamed():
        return _renamed()[name]
    if common_name:
        found = english_names().lookup(name_key(common_name))
        if len(found) == 1 and found[0].source < Source.BRITISH and _could_be(name, common_name, found[0].taxon):
            return found[0].taxon
    return name


def reference_name(scientific_name: str, common_name: str = "") -> str:
    """The AviList species that holds a bird as any source names it. Anything else keeps its own name."""
    taxon = taxon_of(scientific_name, common_name)
    return _lumps().get(taxon, taxon)


def bird_named(name: str) -> Bird | None:
    """The AviList species that a whole name or code of any kind means, if it means just one."""
    found = {reference_name(one.taxon) for one in names_like(name)}
    return birds()[found.pop()] if len(found) == 1 else None


def extent(taxon: str, common_name: str = "", listed: Container[str] = (), *, earlier: bool = True) -> list[str]:
    """The taxa that a species of some list stands for, its own first.

    Its English name often tells: "Barn Owl" includes the American Barn Owl, and "Western Barn Owl" does not.
    Otherwise it stands for each of its parts that is not `listed` beside it. Without `earlier`, the parts that were
    split before 2021 are left out.
    """
    taxa = [taxon]
    parts = _parts().get(taxon, ())
    key = name_key(common_name) if parts else ""
    for part in parts:
        if part.relation == "split earlier" and not earlier:
            continue
        if key in part.names_with or (key not in part.names_without and part.taxon not in listed):
            taxa += extent(part.taxon, listed=listed, earlier=earlier)
    return taxa


@cache
def translations(language: str) -> dict[str, str]:
    """Common names by taxon, for the birds that the language covers."""
    if language not in LANGUAGES:
        raise InputError(f"There are no names in {language!r}. Choose from: {', '.join(sorted(LANGUAGES))}.")
    return {} if language == ENGLISH else {row[0]: row[1] for row in _table(f"languages/{language}.tsv")}


@cache
def taxa_by_translation(language: str) -> dict[str, list[str]]:
    """Taxa by the keys of their common names in one language."""
    taxa = defaultdict(list)
    for taxon, name in translations(language).items():
        taxa[name_key(name)].append(taxon)
    return dict(taxa)


@cache
def coverage() -> dict[str, int]:
    """How many birds have a name of their own in each language but English."""
    with zipfile.ZipFile(FOLDER / "names.zip") as archive:
        return {code: archive.read(f"languages/{code}.tsv").count(b"\n") + 1 for code in LANGUAGES if code != ENGLISH}


@cache
def birdnet_classes() -> dict[str, str]:
    """The English labels of the BirdNET 2.4 classifier, each with its code."""
    return {row[0]: row[1] for row in _table("birdnet-2.4.tsv")}


def is_seabird(scientific_name: str) -> bool:
    return scientific_name in _SEA_SPECIES or scientific_name.partition(" ")[0] in _SEA_GENERA


def _could_be(scientific_name: str, common_name: str, taxon: str) -> bool:
    """Whether an unknown scientific name may be a bird's. One published model calls a deer "Sulawesi Crow"."""
    if scientific_name.casefold() in ("", common_name.casefold()):
        return True
    genus, _, epithet = scientific_name.partition(" ")
    return genus in _genera() or epithet[:4] == taxon.partition(" ")[2][:4]


@cache
def _genera() -> set[str]:
    return {name.partition(" ")[0] for name in (*birds(), *_renamed())}


@cache
def _renamed() -> dict[str, str]:
    """Taxa by their other scientific names."""
    return {row[0]: row[1] for row in _table("renamed.tsv")}


@cache
def _parts() -> dict[str, list[Part]]:
    parts = defaultdict(list)
    for whole, taxon, relation, *names in _table("parts.tsv"):
        names_with, names_without = (joined.split("|") if joined else [] for joined in names)
        parts[whole].append(Part(taxon, relation, names_with, names_without))
    return dict(parts)


@cache
def _lumps() -> dict[str, str]:
    """AviList species by the taxa that it lumps into them."""
    return {part.taxon: whole for whole, parts in _parts().items() for part in parts if part.relation == "lumped"}


def _table(member: str) -> list[list[str]]:
    return [line.split("\t") for line in _lines(member)]


def _lines(member: str) -> list[str]:
    with zipfile.ZipFile(FOLDER / "names.zip") as archive:
        return archive.read(member).decode("utf-8").split("\n")

"""What Rangescope knows about birds apart from any model: reference names, synonyms, translations, and seabirds.

The reference is the 2021 eBird taxonomy. `synonyms.tsv` ties older and newer names to it.
"""

import zipfile
from functools import cache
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
        "Phalaropus Chionis Gavia Somateria Polysticta Melanitta Clangula"  # phalaropes, loons and sea ducks
    ).split()
)


class Bird(NamedTuple):
    scientific_name: str
    common_name: str
    code: str
    older_code: str


class Synonym(NamedTuple):
    name: str
    common_name: str
    relation: str  # "same"; "split" for a species since split from the reference one; "lumped" for one merged into it
    reference_name: str


@cache
def birds() -> dict[str, Bird]:
    """The reference birds by scientific name, in taxonomic order."""
    return {row[0]: Bird(*row) for row in _table("birds.tsv")}


@cache
def synonyms() -> dict[str, Synonym]:
    rows = (line.split("\t") for line in (FOLDER / "synonyms.tsv").read_text("utf-8").splitlines()[1:])
    return {row[0]: Synonym(*row) for row in rows}


@cache
def translations(language: str) -> dict[str, str]:
    """Common names by reference name, for the birds that the language covers."""
    if language not in LANGUAGES:
        raise InputError(f"There are no names in {language!r}. Choose from: {', '.join(sorted(LANGUAGES))}.")
    return {} if language == ENGLISH else {row[0]: row[1] for row in _table(f"languages/{language}.tsv")}


@cache
def coverage() -> dict[str, int]:
    """How many birds have a name of their own in each language but English."""
    with zipfile.ZipFile(FOLDER / "names.zip") as archive:
        return {code: archive.read(f"languages/{code}.tsv").count(b"\n") + 1 for code in LANGUAGES if code != ENGLISH}


def reference_name(scientific_name: str, common_name: str = "") -> str:
    """The one name that a species goes by across taxonomies: the reference's if it has one, or else its own."""
    name = " ".join(scientific_name.split()).capitalize()
    if name in birds():
        return name
    if synonym := synonyms().get(name):
        return synonym.reference_name if synonym.relation == "same" else _split_names()[synonym.common_name]
    return _by_common_name().get(common_name.casefold(), name)


def bird_named(name: str) -> Bird | None:
    """By its whole scientific or English name."""
    return birds().get(reference_name(name, " ".join(name.split())))


def split_from(scientific_name: str) -> str | None:
    """The reference species that this one used to be part of."""
    return _related(scientific_name, "split")


def lumped_into(scientific_name: str) -> str | None:
    """The reference species that this one has become part of."""
    return _related(scientific_name, "lumped")


@cache
def birdnet_classes() -> dict[str, str]:
    """The English labels of the BirdNET 2.4 classifier, each with its code."""
    return {row[0]: row[1] for row in _table("birdnet-2.4.tsv")}


def birdnet_label(code: str, common_name: str) -> str | None:
    """By its English name, or else its code."""
    labels = _birdnet_labels()
    return labels.get(common_name.casefold()) or labels.get(code.casefold())


@cache
def translated_birds() -> dict[str, str]:
    """Reference names by folded common name, for each name that means one bird in whatever language."""
    found: dict[str, str] = {}
    for language in LANGUAGES:
        for bird, name in translations(language).items():
            if found.setdefault(key := fold(name), bird) != bird:
                found[key] = ""
    return {name: bird for name, bird in found.items() if bird}


def is_seabird(scientific_name: str) -> bool:
    return scientific_name.partition(" ")[0] in _SEA_GENERA


@cache
def _birdnet_labels() -> dict[str, str]:
    pairs = birdnet_classes().items()
    return {key.casefold(): label for label, code in pairs for key in (code, label.partition("_")[2])}


def _related(scientific_name: str, relation: str) -> str | None:
    synonym = synonyms().get(scientific_name)
    return synonym.reference_name if synonym and synonym.relation == relation else None


@cache
def _by_common_name() -> dict[str, str]:
    return {bird.common_name.casefold(): bird.scientific_name for bird in birds().values()}


@cache
def _split_names() -> dict[str, str]:
    """One scientific name for each split species, since some have changed genus as well."""
    return {row.common_name: row.name for row in synonyms().values() if row.relation == "split"}


def _table(member: str) -> list[list[str]]:
    with zipfile.ZipFile(FOLDER / "names.zip") as archive:
        return [line.split("\t") for line in archive.read(member).decode("utf-8").splitlines()]

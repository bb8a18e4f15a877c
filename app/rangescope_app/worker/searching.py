"""The suggestions of the two search boxes."""

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.geo.coordinates import parse_coordinates
from rangescope.geo.places import Place, describe_place, find_places
from rangescope.geo.sphere import format_coordinates
from rangescope.species import Species, SpeciesList
from rangescope_app.worker.messages import Suggestion

# Offered when the search box is empty: great migrations, and some that stay at home.
_SHOWCASE = (
    "Hirundo rustica", "Limosa lapponica", "Sterna paradisaea", "Pharomachrus mocinno", "Hylocichla mustelina",
    "Ciconia ciconia", "Lagopus muta", "Buteo swainsoni", "Archilochus colubris", "Falco amurensis",
    "Merops apiaster", "Ardenna grisea",
)  # fmt: skip


def suggest_species(known: SpeciesList, query: str, language: str) -> list[Suggestion]:
    rows = known.search(query, language) if query.strip() else [known.match(name) for name in _SHOWCASE]
    found = [known[row] for row in rows if row is not None]
    suggestions = [Suggestion(one.name_in(language), one.scientific_name, one, italic=True) for one in found]
    # A real bird that the model lacks must say so, rather than give way to a look-alike.
    bird = taxonomy.bird_named(query)
    if bird and known.match(bird.scientific_name, bird.common_name) is None:
        absent = Species(bird.code, bird.scientific_name, bird.common_name)
        suggestions.insert(0, Suggestion(bird.common_name, f"{bird.scientific_name}: not in this model", absent))
    return suggestions or [Suggestion("No species found", "Try its scientific name", None)]


def suggest_places(query: str) -> list[Suggestion]:
    try:
        point = parse_coordinates(query)
    except InputError as error:
        cause, _, way_out = str(error).partition(". ")
        return [Suggestion(cause, way_out, None)]
    if point:
        name = format_coordinates(*point)
        return [Suggestion(name, describe_place(*point), Place(name, "", *point, None))]
    suggestions = [Suggestion(place.name, _whereabouts(place), place) for place in find_places(query)]
    return suggestions or [Suggestion("No place found", "Try a larger town, or latitude and longitude", None)]


def _whereabouts(place: Place) -> str:
    if place.region is None:
        return place.within
    return f"{place.within or 'Country'} · whole area"

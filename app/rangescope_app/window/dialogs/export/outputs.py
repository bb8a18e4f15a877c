"""What the export dialog offers: each output's command and fields, which start from what the window shows."""

import math
from typing import NamedTuple

from rangescope.errors import InputError
from rangescope.exports import suffixes
from rangescope.geo import vector_files
from rangescope.geo.coordinates import number_in, parse_coordinates
from rangescope.geo.grid import Grid, default_resolution
from rangescope.geo.sphere import DEGREES, WORLD_BOUNDS, Bounds
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, layer_kinds
from rangescope.taxonomy import ENGLISH
from rangescope_app.window.dialogs.export import fields as f
from rangescope_app.window.dialogs.export.fields import Arguments, Field
from rangescope_app.window.map.scene import own_ceiling
from rangescope_app.window.session import Session


class Output(NamedTuple):
    title: str
    explanation: str
    command: str
    suffixes: tuple[str, ...]  # none for a folder
    fields: str  # their names, with spaces between


OUTPUTS = (
    Output(
        "Raster", "A Cloud-Optimised GeoTIFF for each species, with a QGIS style beside it.",
        "export", (".tif",), "species layer extent crs resolution weeks summary threshold sea",
    ),
    Output(
        "Range polygons", "Where a species reaches the threshold, with true areas.",
        "export", suffixes.POLYGONS, "species layer extent degrees weeks summary threshold sea",
    ),
    Output(
        "Statistics by region", "The mean, extremes and occupied area in each polygon of a file.",
        "statistics", suffixes.TABLES, "species layer regions name_column weeks summary threshold sea",
    ),
    Output(
        "Figure", "The map with its title, legend and credit. Several species or weeks get a panel each.",
        "figure", suffixes.STILLS, "species layer frame week summary threshold title size",
    ),
    Output(
        "Film", "The year in motion. Several species get a panel each.",
        "figure", suffixes.FILMS, "species layer frame weeks threshold title size fps",
    ),
    Output(
        "Atlas", "Many species by 48 weeks, as a Zarr store for xarray. If you cancel it, the same settings resume it.",
        "atlas", suffixes.ATLASES, "species layer extent crs resolution weeks threshold sea scheduler",
    ),
    Output(
        "BirdNET species list", "What a classifier should listen for at a place, in its own labels.",
        "list", (".txt",), "place dates threshold classifier include exclude unjudged",
    ),
    Output(
        "Lists for many sites", "A folder with a species list for each row of a table of sites and dates.",
        "site-lists", (), "sites threshold classifier include exclude unjudged",
    ),
    Output(
        "Check BirdNET results", "A copy of the results, with each detection marked as expected or unlikely.",
        "annotate", (".csv", ".txt"), "results recorded_at recorders recorded_on threshold",
    ),
)  # fmt: skip

_VIEW, _WORLD, _RANGE = "The map's view", "The whole world", "Around the range"
_MASKS = {"auto": "Left out, except for seabirds", "land": "Left out", "none": "Kept"}
_SYSTEMS = {
    DEGREES: "Latitude and longitude", "EPSG:8857": "Equal Earth", "EPSG:3857": "Web Mercator",
    "EPSG:3035": "Europe, equal area", "EPSG:5070": "USA, equal area",
}  # fmt: skip
_STEPS = (1, 0.5, 0.25, 0.1, 0.05, 0.025, 0.01)
_SUGGESTED_CELLS = 100_000
_AREAS = f"Areas ({' '.join(f'*{suffix}' for suffix in vector_files.SUFFIXES)})"
_TABLES, _NAMES = "Tables (*.csv *.tsv *.txt *.parquet)", "Names (*.txt)"
_EXTENT_HINT = "A country, a state, a file, or west south east north"
_WEEKS_HINT = "22, 1-48, 45-4, summer, year, or 2026-05-01..2026-06-30"


class Form:
    def __init__(self, session: Session) -> None:
        assert session.main.info
        self._session, self._kinds = session, layer_kinds(session.main.info)
        area, opened = session.state.area, session.area.result
        self._area = {opened.name: area.source or _as_wkt(area.corners)} if area and opened else {}
        self._bounds = {_VIEW: session.viewport.bounds} | ({opened.name: opened.bounds} if opened else {})
        self.fields = self._subject() | self._place() | self._time() | self._rules() | self._looks()
        for name in ("extent", "crs"):
            self.fields[name].changed.connect(self._suggest_resolution)
        self._suggest_resolution()

    def shown(self, output: Output) -> list[str]:
        """The names of the output's fields, less those that mean nothing for the chosen layer."""
        idle, names = set(), output.fields.split()
        if "layer" in names:
            kind = self._kinds[[*self.fields["layer"].arguments()[1:], "range"][0]]
            idle |= set() if kind.of_species else {"species"}
            idle |= set() if kind.weekly else {"weeks", "week", "summary"}
            if not kind.uses_threshold and output.suffixes not in (suffixes.POLYGONS, suffixes.TABLES):
                idle.add("threshold")
        return [name for name in names if name not in idle]

    def arguments(self, output: Output) -> Arguments:
        for needed in {"regions", "sites", "results", "place"}.intersection(self.shown(output)):
            if not self.fields[needed].text:
                raise InputError(f"Fill in the {self.fields[needed].title.replace('&', '').lower()}.")
        given = [argument for name in self.shown(output) for argument in self.fields[name].arguments()]
        return [output.command, *given, *(self._map_style() if output.command == "figure" else [])]

    def _subject(self) -> dict[str, Field]:
        main, state = self._session.main, self._session.state
        layers = {name: kind.title for name, kind in self._kinds.items()}
        hint = 'Names with commas between, a file of names, or "all"'
        return {
            "species": Field(
                "&Species",
                f.names("--species"),
                main.chosen.scientific_name if main.chosen else "",
                hint=hint,
                files=_NAMES,
            ),
            "layer": Field(
                "&Layer", None, layers.get(state.layer, ""), choices=f.choices_of("--layer", layers, "range")
            ),
            "results": Field(
                "&Results",
                lambda text: [f.absolute(text)],
                hint="CSV, Raven, Kaleidoscope, Audacity or BirdNET-Pi",
                files=_TABLES,
            ),
            "sites": Field(
                "&Table of sites",
                lambda text: [f.absolute(text)],
                hint="site, latitude, longitude, start, end",
                files=_TABLES,
            ),
        }

    def _place(self) -> dict[str, Field]:
        state, viewport = self._session.state, self._session.viewport
        area = {name: ["--area", source] for name, source in self._area.items()}
        extents = area | {_VIEW: ["--bounds", *f.figures(_outwards(viewport.bounds))], _WORLD: []}
        middle = viewport.place_at(viewport.width / 2, viewport.height / 2) or (0, 0)
        view = ["--view", *f.figures([*middle, math.degrees(viewport.width / viewport.scale)])]
        frames = {_VIEW: view} | area | {_RANGE: [], _WORLD: ["--bounds", *f.figures(WORLD_BOUNDS)]}
        systems = f.choices_of("--crs", {code: f"{name} ({code})" for code, name in _SYSTEMS.items()}, DEGREES)
        regions = {name: ["--regions", source] for name, source in self._area.items()}
        pin = ", ".join(f.figures(state.place)) if state.place and not area else ""
        return {
            "extent": Field("&Area", _extent, choices=extents, hint=_EXTENT_HINT, files=_AREAS),
            "frame": Field("&Area", _extent, choices=frames, hint=_EXTENT_HINT, files=_AREAS),
            "crs": Field("Coordinate s&ystem", f.option("--crs"), choices=systems, hint="Any that PROJ knows"),
            "resolution": Field("&Cell size", f.number("--resolution"), hint="In the coordinate system's units"),
            "degrees": Field("&Cell size in degrees", f.number("--resolution")),
            "regions": Field(
                "&Regions",
                f.path_or_text("--regions"),
                choices=regions,
                hint="A file of polygons, or a country",
                files=_AREAS,
            ),
            "name_column": Field("&Named by the field", f.option("--name-column"), hint="The likeliest one"),
            "place": Field(
                "&Place",
                _place,
                pin,
                choices=area,
                hint="Latitude, longitude; or a country, state or file",
                files=_AREAS,
            ),
            "recorded_at": Field("&Place", _point, hint="From the results; or latitude, longitude"),
            "recorders": Field(
                "Or a table of &sites", f.path_or_text("--sites"), hint="site, latitude, longitude", files=_TABLES
            ),
        }

    def _time(self) -> dict[str, Field]:
        summaries = {
            "A value for each week": [],
            "Their mean": ["--summary", "mean"],
            "Their maximum": ["--summary", "max"],
        }
        return {
            "weeks": Field("&Weeks", f.option("--weeks", "1-48"), "1-48", hint=_WEEKS_HINT),
            "week": Field("&Weeks", f.option("--weeks"), str(self._session.state.week), hint=_WEEKS_HINT),
            "summary": Field("Su&mmary", choices=summaries),
            "dates": Field("&Dates or weeks", f.option("--week", "year"), "year", hint=_WEEKS_HINT),
            "recorded_on": Field("&Date", f.option("--date"), hint="From the results; or such as 2026-06-10"),
        }

    def _rules(self) -> dict[str, Field]:
        state, hint = self._session.state, "Names with commas between, or a file of names"
        classifiers = f.choices_of(
            "--classifier", {"birdnet-2.4": "BirdNET 2.4", "model": "The model's own names"}, "birdnet-2.4"
        )
        unjudged = f.choices_of("--unjudged", {"keep": "Keep them on the list", "drop": "Leave them out"}, "keep")
        return {
            "threshold": Field("T&hreshold", f.number("--threshold", f"{DEFAULT_THRESHOLD:g}"), f"{state.threshold:g}"),
            "sea": Field("S&ea", None, _MASKS[state.mask], choices=f.choices_of("--mask", _MASKS, "auto")),
            "classifier": Field(
                "&Classifier",
                f.path_or_text("--classifier"),
                choices=classifiers,
                hint="Or a file of labels",
                files=_NAMES,
            ),
            "include": Field("Always &include", f.names("--include"), hint=hint, files=_NAMES),
            "exclude": Field("Always &exclude", f.names("--exclude"), hint=hint, files=_NAMES),
            "unjudged": Field("Classes the model &lacks", choices=unjudged),
            "scheduler": Field("&Dask scheduler", f.option("--scheduler"), hint="This computer; or tcp://host:8786"),
        }

    def _looks(self) -> dict[str, Field]:
        return {
            "title": Field("&Title", f.option("--title"), hint="The species' name"),
            "size": Field("Si&ze", f.option("--size"), hint="To suit the format; or 1920x1080, 18x12cm"),
            "fps": Field("Weeks a sec&ond", f.option("--fps", "8"), str(min(self._session.state.speed, 50))),
        }

    def _map_style(self) -> Arguments:
        state, ceiling = self._session.state, own_ceiling(self._session, self._session.main) or 1
        return [
            *f.option("--projection", "equal-earth")(state.camera.projection),
            *f.option("--theme", "light")(state.theme),
            *f.option("--colours", "plasma")(state.colour_map),
            *f.option("--ceiling", "1")(f"{ceiling:g}"),
            *f.option("--language", ENGLISH)(state.language),
            *f.option("--mask", "auto")(state.mask),
            *["--no-labels"] * (not state.labels),
        ]

    def _suggest_resolution(self) -> None:
        extent, crs = self.fields["extent"].text, [*self.fields["crs"].arguments()[1:], DEGREES][0]
        if extent not in (_WORLD, *self._bounds):  # the size of what was typed is not known here
            return
        whole_degrees = Grid.covering(self._bounds.get(extent), 1).size
        degrees = min(step for step in _STEPS if whole_degrees / step**2 <= _SUGGESTED_CELLS)
        self.fields["degrees"].text = f"{degrees:g}"
        try:
            self.fields["resolution"].text = f"{degrees * default_resolution(crs) / default_resolution(DEGREES):g}"
        except InputError:  # half typed; the dry run will say so
            return


def _outwards(bounds: Bounds) -> Bounds:
    """To whole degrees where the box is large, so that the command is short and its cells line up with others'."""
    west, south, east, north = bounds
    step = 1 if north - south > 10 else 0.1
    wider = (
        [math.floor(edge / step) * step for edge in (west, south)],
        [math.ceil(edge / step) * step for edge in (east, north)],
    )
    return wider[0][0], wider[0][1], wider[1][0], wider[1][1]


def _extent(text: str) -> Arguments:
    edges = [number_in(part.rstrip(",")) for part in text.replace(";", " ").split()]
    if len(edges) == 4 and None not in edges:
        return ["--bounds", *(f"{edge:.10g}" for edge in edges)]
    return f.path_or_text("--area")(text)


def _place(text: str) -> Arguments:
    return _point(text) if parse_coordinates(text) else f.path_or_text("--area")(text)


def _point(text: str) -> Arguments:
    if not (point := parse_coordinates(text)):
        raise InputError("Write the place as latitude and longitude, such as 50.83, 12.92.")
    lat, lon = f.figures(point)
    return ["--lat", lat, "--lon", lon]


def _as_wkt(corners: tuple[tuple[float, float], ...]) -> str:
    return f"POLYGON (({', '.join(' '.join(f.figures([lon, lat])) for lat, lon in (*corners, corners[0]))}))"
